// Keeps track of what a page is busy with, and waits until it is at rest.
//
// The files of this folder are the body of one function, `async (verb, args)`, which `script.rs` puts together.

// A smooth scroll takes a few frames to start, so less than this is not yet stillness.
const SETTLED = { frames: 5, ms: 80 };
const STEADY = { frames: 2, ms: 0 };
const AT_ONCE = { frames: 0, ms: 0 };
const FRAME_MS = 16;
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
// A frame keeps its window when its first, blank document gives way to one of the same origin.
if (state.document !== document) Object.assign(state, { document, id: `${performance.timeOrigin} ${Math.random()}`, leftAt: null });

function wrap(owner, name, apply) {
  owner[name] = new Proxy(owner[name], { apply });
}

// Keeps track of what a load or a step sets off, until the page is at rest or `waitEnds`.
function watch() {
  const state = {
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
    // When the page last changed in any way that it tells of.
    changedAt: now(),
    restedAt: -Infinity,
    leftAt: null,
    // When a call first got through after that.
    reachedAt: null,
    raisedAt: -Infinity,
    dialogs: [],
    // What to say to a dialog: true, false or a text.
    reply: true,
    // The address of a link with `download` that a step has followed.
    download: null,
    // Whether the page set out for another one, and stayed.
    hasStayed: false,
    // The elements that the browser's accessibility tree gave for the present locator.
    named: [],
    followed: null,
    uncaught: [],
    unloaded: [],
  };
  const note = (list, item) => list.length < 200 && list.push(item);
  const listen = (type, listener) => addEventListener(type, listener, { capture: true, passive: true });
  const changed = () => (state.changedAt = now());
  const observer = new MutationObserver(changed);
  const observe = (root) => observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  observe(document);
  wrap(Element.prototype, "attachShadow", (attach, self, args) => {
    const root = Reflect.apply(attach, self, args);
    observe(root);
    return root;
  });
  ["scroll", "resize", "input", "click", "keyup", "pointermove"].forEach((type) => listen(type, changed));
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
  listen("error", (event) => (event.target === window ? note(state.uncaught, event) : note(state.unloaded, event.target)));
  listen("unhandledrejection", (event) => note(state.uncaught, event));
  window.navigation?.addEventListener("navigate", (event) => {
    if (typeof event.downloadRequest === "string") state.download = event.destination.url;
  });
  listen("pageshow", (event) => event.persisted && (state.leftAt = null));

  // A request that changes something is what a step is about. Its API may well be on another port or host.
  const isWrite = (method) => state.armedAt > 0 && !/^(get|head)$/i.test(method);
  const begin = (method = "get") => {
    const request = { isWrite: isWrite(method) };
    state.requests.add(request);
    return (status) => {
      changed();
      if (state.requests.delete(request) && request.isWrite && status >= 500) state.crash = status;
    };
  };
  wrap(window, "fetch", (fetch, self, args) => {
    const end = begin(args[1]?.method ?? args[0]?.method);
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
    const end = begin(opened.get(self)?.[0]);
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
  const replies = {
    alert: () => undefined,
    confirm: () => state.reply !== false,
    prompt: (offered) => (state.reply === true ? (offered ?? "") : state.reply === false ? null : state.reply),
  };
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
  Object.assign(state, { timersEnd: 0, armedAt: now(), changedAt: now(), waitEnds: now() + LONGEST_WAIT_MS.step });
  Object.assign(state, { aimedAt: null, download: null, followed: null });
}

function activity() {
  // Chromium holds every call back while it navigates, so calls that get through mean that the
  // page stays, as it does after a download. The first may have been on its way already.
  if (window.chrome && state.leftAt !== null && started > state.leftAt) {
    state.reachedAt ??= started;
    if (started - state.reachedAt > 1000) [state.leftAt, state.hasStayed] = [null, true];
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
  // The frames in which the step before this one saw nothing change need not be waited for again.
  const isStill = state.restedAt > state.changedAt && now() - state.restedAt < 2 * FRAME_MS && !document.getAnimations().length;
  const credit = isStill ? Math.min(STEADY.frames, Math.floor((state.restedAt - state.changedAt) / FRAME_MS)) : 0;
  for (;;) {
    const busy = activity();
    // A call that is still in the page when it goes may never be answered.
    if (state.leftAt !== null) return { waiting: busy };
    const result = busy ? { waiting: busy } : look();
    // Only a new call brings a new look at the accessibility tree.
    if (result.impossible || result.isStale) return result.isStale ? { waiting: result.waiting } : result;
    const sample = JSON.stringify(result);
    if (result.waiting || sample !== last) {
      if (last !== null && now() - started > CALL_MS) return { waiting: result.waiting ?? restless };
      frames = last === null ? credit : 0;
      [last, since] = [sample, now() - frames * FRAME_MS];
    } else {
      frames++;
    }
    if (!result.waiting && frames >= enough.frames && now() - since >= enough.ms) return result;
    const asked = now();
    await frame();
    // A tab that another has been opened over is drawn once a second, if at all.
    if ((document.hidden || now() - asked > 800) && now() - state.raisedAt > 5000) {
      state.raisedAt = now();
      return { behind: null };
    }
  }
}

// Gives each value that `look` has had since the last call, one a call, so that none goes by unjudged.
// The first call gives what `first` does. A frame in which `look` gives undefined is left out.
async function follow(key, first, look) {
  const [MOST_UNSEEN, IDLE_MS] = [16, 1000];
  const known = state.followed;
  if (known?.key === key && now() - known.askedAt < IDLE_MS) {
    known.sample();
    known.askedAt = now();
    return { done: JSON.parse(known.unseen.shift() ?? known.last) };
  }
  const result = await first();
  if (!("done" in result)) return result;
  const followed = (state.followed = { key, askedAt: now(), last: JSON.stringify(result.done), unseen: [] });
  followed.sample = () => {
    const value = JSON.stringify(look()) ?? followed.last;
    if (value !== followed.last && followed.unseen.length < MOST_UNSEEN) followed.unseen.push(value);
    followed.last = value;
  };
  const everyFrame = () => {
    if (state.followed !== followed || now() - followed.askedAt > IDLE_MS) return;
    followed.sample();
    requestAnimationFrame(everyFrame);
  };
  requestAnimationFrame(everyFrame);
  return result;
}

// A sheet of another origin does not show its rules.
function rulesOf(sheet) {
  try {
    return [...sheet.cssRules];
  } catch {
    return [];
  }
}

// The addresses of what `sheet` imports and did not get. An import with no rules may just be empty.
function failedImports(sheet) {
  const imports = rulesOf(sheet).filter((rule) => rule instanceof CSSImportRule);
  return imports.flatMap(({ href, styleSheet }) => {
    if (rulesOf(styleSheet).length) return failedImports(styleSheet);
    const url = URL.parse(href, sheet.href)?.href ?? "";
    const hasArrived = performance.getEntriesByName(url).some(({ responseStatus }) => responseStatus > 0 && responseStatus < 400);
    return hasArrived ? [] : [url];
  });
}

// The scripts, style sheets and images that did not load, each as { url, kind, element }.
function unloaded() {
  const kindOf = (element) =>
    element.matches("script, link[rel~=modulepreload]") ? "script"
    : element.matches("link[rel~=stylesheet]") ? "style"
    : element.matches("img, image, input") ? "image"
    : null;
  const failed = state.unloaded.flatMap((element) => {
    // A sheet that has loaded reports an error too, if one that it imports has not.
    if (rulesOf(element.sheet).length) return failedImports(element.sheet).map((url) => ({ url, kind: "style", element }));
    const isBlank = element.getAttribute("src") === "";
    const url = element.currentSrc || element.src || URL.parse(element.href?.baseVal ?? element.href, document.baseURI)?.href;
    return { url: isBlank ? null : url, kind: kindOf(element), element };
  });
  // What a style sheet or a module asks for has no element. Of a list of fonts, one is enough.
  const indirect = performance.getEntriesByType("resource").flatMap(({ name: url, initiatorType, responseStatus }) => {
    if (!(responseStatus >= 400) || /\.(woff2?|[ot]tf|eot)\b/.test(url)) return [];
    const kind = { script: "script", img: "image", css: /\.css\b/.test(url) ? "style" : "image" }[initiatorType];
    return [{ url, kind }];
  });
  const all = [...indirect, ...failed].filter(({ url, kind }) => kind && /^https?:/.test(url));
  return [...new Map(all.map((load) => [load.url, load])).values()];
}
