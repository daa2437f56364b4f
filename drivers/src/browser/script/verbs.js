// What steps ask of a page.
//
// A verb gives { done: value } or { impossible: why }; or, to be asked again, { waiting: why } or
// { behind: null }, which asks for the tab to be brought to the front first.
// No call lasts long, since a navigation may end it at any moment.

const verbs = {
  // `hasDownloaded` says that the page which set out for another is staying.
  async page(hasDownloaded) {
    if (hasDownloaded) state.leftAt = null;
    state.restedAt = -Infinity;
    const rest = await settle(STEADY, () => ({ done: null }), "the page did not come to rest");
    if (!("done" in rest)) return rest;
    const { crash, miss, download, hasStayed } = state;
    Object.assign(state, { restedAt: now(), waitEnds: 0, crash: null, miss: null, download: null, hasStayed: false });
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
        download,
        hasStayed,
        text: isError ? "" : document.body ? shownText(document.body) : (document.documentElement?.textContent ?? ""),
        dialogs: state.dialogs.splice(0),
        parts: parts.map((part) => part.src || part.href),
        missing: unloaded().filter(({ kind }) => kind !== "image").map(({ url }) => url),
      },
    };
  },

  install: () => ({ done: null }),

  // A tab that has just been opened shows an empty page until its own arrives.
  arrived: () =>
    location.href === "about:blank" && !document.body?.hasChildNodes() ? { waiting: "the new tab stayed empty" } : { done: null },

  reply(reply) {
    state.reply = reply;
    return { done: null };
  },

  async statusOf(url) {
    const controller = new AbortController();
    const response = await fetch(url, { signal: controller.signal }).catch(() => null);
    controller.abort();
    return { done: response?.status ?? null };
  },

  arm() {
    arm();
    return { done: null };
  },

  size: () => ({ done: [innerWidth, innerHeight] }),

  viewport: () => settle(STEADY, () => ({ done: [innerWidth, innerHeight] }), "the window kept changing its size"),

  // Notes the frame to enter, and gives where its content starts.
  frame: (locator) =>
    observe(AT_ONCE, locator, (element) => {
      if (!element.matches("iframe, frame")) return { impossible: `${locator} is no frame` };
      if (!isShown(element)) return { waiting: `${locator} is hidden` };
      // A frame that is out of sight may not be loaded or drawn.
      if (!pointsOf(element).length) element.scrollIntoView({ block: "nearest", behavior: "instant" });
      state.frame = element;
      const [{ left, top }, style] = [element.getBoundingClientRect(), getComputedStyle(element)];
      const x = left + element.clientLeft + parseFloat(style.paddingLeft);
      return { done: [x, top + element.clientTop + parseFloat(style.paddingTop)] };
    }),

  // Whether the mouse would get into the frame at this point.
  entersFrame(x, y) {
    const hit = elementAt(x, y);
    if (hit === state.frame) return { done: null };
    return { impossible: hit ? `the frame is covered by ${describe(hit)}` : "that part of the frame is out of reach" };
  },

  read(locator, everyFrame) {
    // A message that fades in is not legible yet.
    const look = (element) =>
      !isLegible(element) && isMoving(element) ? { waiting: `${locator} did not stop moving` } : { done: textOf(element) };
    if (!everyFrame) return observe(SETTLED, locator, look);
    const first = () => observe(AT_ONCE, locator, (element) => ({ done: textOf(element) }));
    return followAll(locator, first, (found) => (found.length && isCounted(firstOf(found)) ? textOf(firstOf(found)) : ""));
  },

  box(locator, everyFrame) {
    const look = (element) => {
      if (!isShown(element)) return { waiting: `${locator} is hidden` };
      return isMoving(element) && !everyFrame ? { waiting: `${locator} did not stop moving` } : { done: boxOf(element) };
    };
    if (!everyFrame) return observe(SETTLED, locator, look);
    const gone = { top: null, left: null, width: 0, height: 0, covered: null, clipped: null };
    const first = () => observe(AT_ONCE, locator, look);
    return followAll(locator, first, (found) => (found.some(isShown) ? boxOf(firstOf(found)) : gone));
  },

  count(locator, everyFrame) {
    const count = (found) => ({ count: found.filter(isCounted).length });
    const sample = () => examine(locator, (found) => ({ done: count(found) }));
    const first = () => settle(everyFrame ? AT_ONCE : SETTLED, sample, `the number of ${locator} did not stop changing`);
    return everyFrame ? followAll(locator, first, count) : first();
  },

  // Gives the point for the mouse. A disabled element can be hovered over, and not clicked.
  async aim(locator, isForClick) {
    let target;
    const aim = await observe(STEADY, locator, (element) => {
      target = element;
      return isForClick && element.matches(":disabled") ? { waiting: `${locator} is disabled` } : reach(element, locator);
    });
    if (aim.done) {
      arm();
      state.aimedAt = isForClick ? target : null;
    }
    return aim;
  },

  findCheckbox: (locator) =>
    observe(AT_ONCE, locator, (element) => {
      state.field = controlOf(element);
      const isChecked = checkedState(state.field);
      return isChecked === null ? { impossible: `${locator} is no checkbox, radio button or switch` } : { done: isChecked };
    }),

  // Whether that one is checked now, or null if it has gone.
  isChecked: () => ({ done: state.field?.isConnected ? checkedState(state.field) : null }),

  // A file field is usually hidden behind a button, so it need not be in reach.
  findFileField: (locator, files) =>
    observe(AT_ONCE, locator, (element) => {
      const field = controlOf(element);
      if (!field.matches("input[type=file]")) return { impossible: `${locator} is no file field` };
      if (files > 1 && !field.multiple) return { impossible: `${locator} takes only one file` };
      if (field.matches(":disabled")) return { waiting: `${locator} is disabled` };
      Object.assign(state, { field, chunks: [], files: new DataTransfer() });
      return { done: null };
    }),

  addChunk(base64) {
    const bytes = Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
    state.chunks.push(new Blob([bytes]));
    return { done: null };
  },

  addFile(name, type) {
    state.files.items.add(new File(state.chunks.splice(0), name, { type }));
    return { done: null };
  },

  chooseFiles() {
    const { field, files } = state;
    arm();
    field.files = files.files;
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    return { done: null };
  },

  // Gives whether it is a password's.
  findField: (selector) =>
    observe(AT_ONCE, selector, (field) => {
      if (field.matches("[type=checkbox], [type=radio]")) return { impossible: `${selector} takes \`check\`, not text` };
      if (field.matches("[type=file]")) return { impossible: `${selector} takes \`attach\`, not text` };
      if (!isField(field) && !field.isContentEditable) return { impossible: `${selector} takes no text` };
      if (field.matches(":disabled")) return { waiting: `${selector} is disabled` };
      if (field.readOnly) return { waiting: `${selector} is read-only` };
      state.field = field;
      const reached = reach(field, selector);
      return reached.done ? { done: field.type === "password" } : reached;
    }),

  enter(text, isUnlimited) {
    const { field } = state;
    arm();
    if (isUnlimited) unlimit(field);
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
    if (selector && !state.field?.isConnected) state.field = locate(selector).find(isShown);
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
