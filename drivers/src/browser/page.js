// What fencepost runs inside a page, the same in every browser. It is one function expression.
//
// A verb gives { done: value } or { impossible: why }; or, to be asked again, { waiting: why } or
// { behind: null }, which asks for the tab to be brought to the front first.
// No call lasts long, since a navigation may end it at any moment.
async (verb, args) => {
  // A smooth scroll takes a few frames to start, so less than this is not yet stillness.
  const SETTLED = { frames: 5, ms: 80 };
  const STEADY = { frames: 2, ms: 0 };
  const CALL_MS = 500;
  // A long poll never ends and a timer may be for anything, so only so much is waited for.
  const LONGEST_WAIT_MS = { step: 10_000, load: 4000 };
  const LONGEST_TIMER_MS = 500;
  // For so long after a step, a timer that its handler's timers or requests set is its doing too.
  const CHAIN_MS = 2000;

  const now = () => performance.now();
  const started = now();
  const isError = /^(chrome-error:|about:(net|cert)error)/.test(document.documentURI);
  const state = (window[Symbol.for("fencepost")] ??= watch());

  // Keeps track of what a load or a step sets off, until the page is at rest or `waitEnds`.
  function watch() {
    const state = {
      id: `${performance.timeOrigin} ${Math.random()}`,
      setTimeout: window.setTimeout.bind(window),
      waitEnds: document.readyState === "loading" ? now() + LONGEST_WAIT_MS.load : 0,
      requests: new Set(),
      timersEnd: 0,
      armedAt: -Infinity,
      // When the page last set a timer that no step explains.
      tickedAt: -Infinity,
      aimedAt: null,
      miss: null,
      crash: null,
      scrolledAt: null,
      leftAt: null,
      // When a call first got through after that.
      reachedAt: null,
      raisedAt: -Infinity,
      dialogs: [],
    };
    const listen = (type, listener) => addEventListener(type, listener, { capture: true, passive: true });
    listen("scroll", () => (state.scrolledAt = now()));
    listen("scrollend", () => (state.scrolledAt = null));
    listen("beforeunload", () => {
      [state.leftAt, state.reachedAt] = [now(), null];
      state.wake?.();
    });
    listen("invalid", ({ target }) => now() < state.waitEnds && state.dialogs.push(target.validationMessage));
    // The mouse's arrival may move its target, or put something over it.
    listen("pointerdown", (event) => {
      const path = event.composedPath();
      const meant = state.aimedAt && [state.aimedAt, ...(state.aimedAt.labels ?? [])];
      if (meant && meant[0].isConnected && !meant.some((target) => path.includes(target))) state.miss = describe(path[0]);
      state.aimedAt = null;
    });
    listen("pageshow", (event) => event.persisted && (state.leftAt = null));

    const wrap = (owner, name, apply) => (owner[name] = new Proxy(owner[name], { apply }));
    // A request that changes something on the page's own site is what a step is about.
    const isWrite = (method, url) =>
      state.armedAt > 0 && !/^(get|head)$/i.test(method) && URL.parse(url, document.baseURI)?.origin === origin;
    const begin = (method = "get", url = "") => {
      const request = { isWrite: isWrite(method, url) };
      state.requests.add(request);
      return (status) => {
        if (state.requests.delete(request) && request.isWrite && status >= 500) state.crash = status;
      };
    };
    wrap(window, "fetch", (fetch, self, args) => {
      const end = begin(args[1]?.method ?? args[0]?.method, args[0]?.url ?? String(args[0]));
      const answered = Reflect.apply(fetch, self, args).then((response) => (end(response.status), response));
      return answered.finally(end);
    });
    for (const body of ["json", "text"]) {
      wrap(Response.prototype, body, (read, self, args) => Reflect.apply(read, self, args).finally(begin()));
    }
    const opened = new WeakMap();
    wrap(XMLHttpRequest.prototype, "open", (open, self, args) => {
      opened.set(self, args);
      return Reflect.apply(open, self, args);
    });
    wrap(XMLHttpRequest.prototype, "send", (send, self, args) => {
      const end = begin(...(opened.get(self) ?? []));
      self.addEventListener("loadend", () => end(self.status));
      return Reflect.apply(send, self, args);
    });
    wrap(window, "setTimeout", (set, self, args) => {
      // One set by an event's handler is a debounce. One set by another timer may go on for ever,
      // so it counts only for a while, and not on a page that keeps setting them by itself.
      const isChained = now() - state.armedAt < CHAIN_MS && state.armedAt - state.tickedAt > CHAIN_MS;
      if (!window.event && !isChained) state.tickedAt = now();
      if ((window.event || isChained) && args[1] <= LONGEST_TIMER_MS) {
        state.timersEnd = Math.max(state.timersEnd, now() + Number(args[1]));
      }
      return Reflect.apply(set, self, args);
    });
    // Answered here, a dialog cannot cut a script short, and its text is kept.
    const replies = { alert: () => undefined, confirm: () => true, prompt: (offered) => offered ?? "" };
    for (const [name, reply] of Object.entries(replies)) {
      wrap(window, name, (_show, _self, [message, offered]) => {
        state.dialogs.push(String(message ?? ""));
        return reply(offered);
      });
    }
    return state;
  }

  // What was under way before a step is not its doing.
  function arm() {
    state.requests.clear();
    Object.assign(state, { timersEnd: 0, armedAt: now(), waitEnds: now() + LONGEST_WAIT_MS.step, aimedAt: null });
  }

  function activity() {
    // Chromium holds every call back while it navigates, so calls that get through mean that the
    // page stays, as it does after a download. The first may have been on its way already.
    if (window.chrome && state.leftAt !== null && started > state.leftAt) {
      state.reachedAt ??= started;
      if (started - state.reachedAt > 1000) state.leftAt = null;
    }
    if (state.leftAt !== null) return "the next page did not arrive";
    const parsed = performance.getEntriesByType("navigation")[0]?.domInteractive ?? 0;
    const isLoading = !isError && document.readyState === "interactive" && now() - parsed < LONGEST_WAIT_MS.step;
    if (isLoading || document.readyState === "loading") return "the page did not finish loading";
    // A write is no long poll, so it gets the whole of the step's timeout.
    const isWriting = state.waitEnds && [...state.requests].some((request) => request.isWrite);
    if (now() > state.waitEnds && !isWriting) return null;
    if (state.requests.size) return "a request of the page was not answered";
    return now() < state.timersEnd ? "the page kept setting timers" : null;
  }

  const frame = () =>
    new Promise((resolve) => {
      // Frames jump the queue of a busy page. A message waits its turn, behind the sending of a form.
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        port1.close();
        requestAnimationFrame(resolve);
      };
      port2.postMessage(null);
      state.wake = resolve;
      // A hidden page draws no frames.
      state.setTimeout(resolve, document.hidden ? 20 : 1000);
    });

  // Looks once a frame until `look` has given the same for long enough.
  async function settle(enough, look, restless) {
    let [last, since, frames] = [null, 0, 0];
    for (;;) {
      const busy = activity();
      // A call that is still in the page when it goes may never be answered.
      if (state.leftAt !== null) return { waiting: busy };
      const result = busy ? { waiting: busy } : look();
      if (result.impossible) return result;
      const sample = JSON.stringify(result);
      if (result.waiting || sample !== last) {
        if (last !== null && now() - started > CALL_MS) return { waiting: result.waiting ?? restless };
        [last, since, frames] = [sample, now(), 0];
      } else if (++frames >= enough.frames && now() - since >= enough.ms) {
        return result;
      }
      const asked = now();
      await frame();
      // A tab that another has been opened over is drawn once a second, if at all.
      if ((document.hidden || now() - asked > 800) && now() - state.raisedAt > 5000) {
        state.raisedAt = now();
        return { behind: null };
      }
    }
  }

  const isShown = (element) =>
    getComputedStyle(element).display === "contents" || element.checkVisibility({ visibilityProperty: true });

  // Something see-through or folded away can still be clicked or filled, but says nothing to anyone.
  function isLegible(element) {
    const { display, overflowY } = getComputedStyle(element);
    const isFolded = overflowY !== "visible" && element.getBoundingClientRect().height === 0;
    return display === "contents" || (isShown(element) && element.checkVisibility({ opacityProperty: true }) && !isFolded);
  }

  const parentOf = (node) => node.assignedSlot ?? node.parentNode ?? node.host;
  const holds = (outer, node) => !!node && (node === outer || holds(outer, parentOf(node)));

  function findAll(root, selector) {
    const found = [...root.querySelectorAll(selector)];
    if (found.length) return found;
    const shadows = [...root.querySelectorAll("*")].map((element) => element.shadowRoot);
    return shadows.flatMap((shadow) => (shadow ? findAll(shadow, selector) : []));
  }

  function describe(element) {
    const name = element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "";
    return element.localName + name;
  }

  function isMoving(element) {
    const moves = ({ playState, effect, timeline }) =>
      playState === "running" &&
      timeline === document.timeline &&
      effect.getComputedTiming().endTime < LONGEST_WAIT_MS.step &&
      holds(effect.target, element);
    const isScrolling = state.scrolledAt !== null && now() - state.scrolledAt < 1000;
    return isScrolling || document.getAnimations().some(moves);
  }

  // Gives what `look` makes of the element, once that and the element's place have settled.
  function observe(enough, selector, look) {
    const restless = `${selector} did not stop changing`;
    const sample = () => {
      if (isError) return { impossible: "the browser is showing an error page of its own" };
      let found;
      try {
        found = findAll(document, selector);
      } catch {
        return { impossible: `\`${selector}\` is not a CSS selector` };
      }
      const element = found.find(isLegible) ?? found.find(isShown) ?? found[0];
      return element ? look(element) : { waiting: `no element matches ${selector} on ${location.pathname}` };
    };
    return settle(enough, sample, restless);
  }

  const isField = (element) => element.matches("input, textarea, select");

  function textOf(element) {
    if (element.matches("[type=checkbox], [type=radio]")) return String(element.checked);
    if (isField(element)) return element.value;
    if (element.matches("head *, script")) return element.textContent;
    // An editor keeps spaces as no-break ones, and a line break for the caret to stand on.
    if (element.isContentEditable) return element.innerText.replaceAll("\u00a0", " ").replace(/\n$/, "");
    // For what is not drawn, innerText gives the text that nobody sees.
    return isLegible(element) ? (element.innerText ?? element.textContent) : "";
  }

  function elementAt(x, y, root = document) {
    const hit = root.elementFromPoint(x, y);
    return hit?.shadowRoot && hit !== root.host ? (elementAt(x, y, hit.shadowRoot) ?? hit) : hit;
  }

  // Points of the element that are in the viewport, the middle first.
  function pointsOf(element) {
    const shares = [0.5, 0.1, 0.9];
    return [...element.getClientRects()].flatMap((box) => {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
      if (width <= 0 || height <= 0) return [];
      return shares.flatMap((y) => shares.map((x) => [left + width * x, top + height * y].map(Math.floor)));
    });
  }

  // Finds a point at which the mouse would reach the element, scrolling to it if need be.
  function reach(element, selector) {
    if (!isShown(element)) return { waiting: `${selector} is hidden` };
    const reaches = (point) => {
      const hit = elementAt(...point);
      return [element, ...(element.labels ?? [])].some((target) => holds(target, hit));
    };
    let point = pointsOf(element).find(reaches);
    if (!point) {
      element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      point = pointsOf(element).find(reaches);
    }
    if (point) return isMoving(element) ? { waiting: `${selector} did not stop moving` } : { done: point };
    const cover = pointsOf(element).map((point) => elementAt(...point)).find(Boolean);
    return { waiting: cover ? `${selector} is covered by ${describe(cover)}` : `${selector} is out of reach` };
  }

  function focused(root = document) {
    const active = root.activeElement;
    return active?.shadowRoot?.activeElement ? focused(active.shadowRoot) : active;
  }

  const takesText = (element) =>
    element.isContentEditable ||
    element.matches("textarea") ||
    (element.matches("input") && /^(text|search|url|tel|email|password|number)$/.test(element.type));

  const fieldOf = (element) => ({
    text: textOf(element),
    maxlength: element.maxLength >= 0 ? element.maxLength : null,
  });

  // Enters text as a paste does: all at once, and subject to maxlength and the page's handlers.
  // Chromium applies minlength only to what comes through the protocol, so that is left to enter
  // the rest, which this gives.
  function insert(field, text) {
    if (field.select) field.select();
    else getSelection().selectAllChildren(field);
    if (window.chrome && text) {
      // It lays the field out anew for each line that it inserts, which takes minutes for
      // thousands. So whole lines that are well within maxlength are assigned.
      const room = Math.min(text.length, field.maxLength >= 0 ? field.maxLength : Infinity);
      const lines = field.matches("textarea") && room > 1 ? text.lastIndexOf("\n", room - 2) + 1 : 0;
      if (lines) {
        assign(field, text.slice(0, lines));
        field.setSelectionRange(lines, lines);
      }
      return text.slice(lines);
    }
    const inputType = text ? "insertText" : "deleteContentBackward";
    const offer = { inputType, data: text, bubbles: true, cancelable: true, composed: true };
    if (field.dispatchEvent(new InputEvent("beforeinput", offer))) {
      document.execCommand(text ? "insertText" : "delete", false, text);
    }
    return null;
  }

  // React hides a plain assignment from its own handlers.
  const assign = (field, value) => Reflect.set(Object.getPrototypeOf(field), "value", value, field);

  // Sets a field that takes a choice, such as a date.
  function choose(field, value) {
    assign(field, value);
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  }

  const verbs = {
    async page() {
      const rest = await settle(STEADY, () => ({ done: null }), "the page did not come to rest");
      if (!("done" in rest)) return rest;
      const { crash, miss } = state;
      Object.assign(state, { waitEnds: 0, crash: null, miss: null });
      const load = performance.getEntriesByType("navigation")[0];
      const code = document.querySelector(".error-code")?.textContent;
      const error = isError ? (code ?? new URLSearchParams(document.documentURI.split("?")[1]).get("e") ?? "") : null;
      const parts = [...document.querySelectorAll("script[src], link[rel=stylesheet]")];
      return {
        done: {
          id: state.id,
          url: location.protocol === "chrome-error:" ? (load?.name ?? "") : location.href,
          status: load?.responseStatus || null,
          error,
          crash,
          miss,
          text: isError ? "" : (document.body?.innerText ?? document.documentElement?.textContent ?? ""),
          dialogs: state.dialogs.splice(0),
          parts: parts.map((part) => part.src || part.href),
        },
      };
    },

    install: () => ({ done: null }),

    arm() {
      arm();
      return { done: null };
    },

    viewport: () => settle(SETTLED, () => ({ done: [innerWidth, innerHeight] }), "the window kept changing its size"),

    read: (selector) =>
      observe(SETTLED, selector, (element) =>
        // A message that fades in is not legible yet.
        !isLegible(element) && isMoving(element) ? { waiting: `${selector} did not stop moving` } : { done: textOf(element) },
      ),

    box: (selector) =>
      observe(SETTLED, selector, (element) => {
        if (!isShown(element)) return { waiting: `${selector} is hidden` };
        if (isMoving(element)) return { waiting: `${selector} did not stop moving` };
        const { top, left, width, height } = element.getBoundingClientRect();
        return { done: { top, left, width, height } };
      }),

    async aim(selector) {
      let target;
      const aim = await observe(STEADY, selector, (element) => {
        target = element;
        return element.matches(":disabled") ? { waiting: `${selector} is disabled` } : reach(element, selector);
      });
      if (aim.done) {
        arm();
        state.aimedAt = target;
      }
      return aim;
    },

    findField: (selector) =>
      observe(STEADY, selector, (field) => {
        if (field.matches("[type=checkbox], [type=radio]")) return { impossible: `${selector} takes a \`click\`, not text` };
        if (field.matches("[type=file]") || !(isField(field) || field.isContentEditable)) {
          return { impossible: `${selector} takes no text` };
        }
        if (field.matches(":disabled")) return { waiting: `${selector} is disabled` };
        if (field.readOnly) return { waiting: `${selector} is read-only` };
        state.field = field;
        return reach(field, selector);
      }),

    enter(text) {
      const { field } = state;
      arm();
      field.focus({ preventScroll: true });
      if (!holds(focused(), field)) return { impossible: "the field did not take the focus" };
      if (field.matches("select")) {
        const options = [...field.options].filter((option) => !option.disabled);
        const option = options.find(({ value }) => value === text) ?? options.find(({ label }) => label === text);
        if (!option) return { impossible: "the list has no such option" };
        choose(field, option.value);
        return { done: { option: option.value } };
      }
      return { done: { rest: (takesText(field) ? insert : choose)(field, text) } };
    },

    // Notes the field that keys will go to, if they go to one.
    focus() {
      const field = focused();
      if (!field || (field === document.body && !field.isContentEditable)) {
        return { impossible: "nothing has the focus; `click` a field first" };
      }
      arm();
      state.field = takesText(field) ? field : null;
      const hasSelection = field.selectionStart !== field.selectionEnd || !getSelection().isCollapsed;
      return { done: state.field && { ...fieldOf(field), hasSelection } };
    },

    // What the field holds now. A page that draws itself anew may have put a twin in its place.
    field(selector) {
      if (selector && !state.field?.isConnected) state.field = findAll(document, selector).find(isShown);
      return { done: state.field ? fieldOf(state.field) : null };
    },

    async evaluate(expression) {
      arm();
      try {
        const value = await expression();
        if (value instanceof Node) return { impossible: "the expression gives an element; ask for one of its properties" };
        return { done: JSON.parse(JSON.stringify(value) ?? "null") };
      } catch (error) {
        return { impossible: `the expression threw ${error}` };
      }
    },
  };

  // No protocol carries half a surrogate pair.
  const mend = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  return JSON.stringify(await verbs[verb](...args), mend);
}
