// Finds elements, and reads what a user sees of them.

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

// Every element under `root`, those in open shadow roots included.
const everyElement = (root = document) =>
  [...root.querySelectorAll("*")].flatMap((it) => (it.shadowRoot ? [it, ...everyElement(it.shadowRoot)] : [it]));

const squash = (text) => text.replace(/\s+/g, " ").trim();

// The innermost elements that show just this text.
function findByText(text) {
  const [firstWord] = text.toLowerCase().split(" ");
  const shows = (element) =>
    element.matches("input")
      ? /^(submit|button|reset)$/.test(element.type) && squash(element.value) === text
      : element.textContent.toLowerCase().includes(firstWord) &&
        !element.matches("html, head, head *, script, style, noscript") &&
        [element.textContent, element.innerText ?? ""].some((it) => squash(it) === text);
  const found = everyElement().filter(shows);
  return found.filter((outer) => !found.some((inner) => inner !== outer && outer.contains(inner)));
}

// A label names its field even where the field itself is hidden, as a styled checkbox's is.
function findByLabel(text) {
  const isLabelled = (element) =>
    element.labels?.length || element.matches("[aria-label], [aria-labelledby]") || element.matches("input, textarea, select");
  const labels = everyElement().filter((it) => it.matches("label") && it.control && isShown(it));
  const found = [
    ...state.named.filter((element) => element.isConnected && isLabelled(element)),
    ...labels.filter((label) => squash(label.innerText) === text).map((label) => label.control),
  ];
  return [...new Set(found)].sort((one, other) => isField(other) - isField(one));
}

function locate({ css, text, label }) {
  if (css !== undefined) return findAll(document, css);
  if (text !== undefined) return findByText(text);
  return label === undefined ? state.named.filter((element) => element.isConnected) : findByLabel(label);
}

const isNamed = ({ css, text }) => css === undefined && text === undefined;
const firstOf = (found) => found.find(isLegible) ?? found.find(isShown) ?? found[0];

// What is never drawn is there all the same.
const isCounted = (element) =>
  isShown(element) || element.matches("head, head *, script, style, link, meta, source, option, input[type=hidden]");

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

// What `look` makes of the elements that the locator finds.
function examine(locator, look) {
  if (isError) return { impossible: "the browser is showing an error page of its own" };
  let found;
  try {
    found = locate(locator);
  } catch {
    return { impossible: `\`${locator}\` is not a CSS selector` };
  }
  return look(found);
}

// Gives what `look` makes of the element, once that and the element's place have settled.
function observe(enough, locator, look) {
  const missing = { waiting: `no element matches ${locator} on ${location.pathname}`, isStale: isNamed(locator) };
  const sample = () => examine(locator, (found) => (found.length ? look(firstOf(found)) : missing));
  return settle(enough, sample, `${locator} did not stop changing`);
}

// Follows what `look` makes of the elements from frame to frame.
function followAll(locator, first, look) {
  // A page that draws itself anew may have put a twin in the place of what the browser named.
  const isOutdated = () => isNamed(locator) && state.named.some((element) => !element.isConnected);
  return follow(`${verb} ${locator}`, first, () => (isOutdated() ? undefined : look(locate(locator))));
}

// The text that a user sees in `element`. innerText leaves out that of shadow roots and frames.
function shownText(element) {
  const borders = everyElement(element).filter((it) => it.shadowRoot || it.matches("slot, iframe, frame"));
  const mixed = new Set(element.shadowRoot ? [element] : []);
  for (const border of borders) {
    for (let node = border; node && !mixed.has(node); node = node.parentNode ?? node.host) mixed.add(node);
  }
  const textIn = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data.replace(/[ \t\r\n]+/g, " ");
    if (node.nodeType !== Node.ELEMENT_NODE || !isShown(node)) return "";
    if (node.matches("iframe, frame")) return node.contentDocument?.body ? `\n${shownText(node.contentDocument.body)}\n` : "";
    if (node.matches("br")) return "\n";
    const children = node.assignedNodes?.().length ? node.assignedNodes() : (node.shadowRoot ?? node).childNodes;
    const text = mixed.has(node) ? [...children].map(textIn).join("") : (node.innerText ?? node.textContent);
    return /^(inline|contents)/.test(getComputedStyle(node).display) ? text : `\n${text}\n`;
  };
  if (!mixed.size) return element.innerText ?? element.textContent;
  return textIn(element).replace(/[ \n]*\n[ \n]*/g, "\n").trim();
}

const isField = (element) => element.matches("input, textarea, select");

function textOf(element) {
  if (element.matches("[type=checkbox], [type=radio]")) return String(element.checked);
  if (element.matches("[type=file]")) return [...element.files].map(({ name }) => name).join("\n");
  if (isField(element)) return element.value;
  if (element.matches("head *, script")) return element.textContent;
  // An editor keeps spaces as no-break ones, and a line break for the caret to stand on.
  if (element.isContentEditable) return element.innerText.replaceAll("\u00a0", " ").replace(/\n$/, "");
  // For what is not drawn, innerText gives the text that nobody sees.
  return isLegible(element) ? shownText(element) : "";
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
  // A styled checkbox is hidden or tiny, and its label takes the click.
  const standIns = element.matches("[type=checkbox], [type=radio]") ? element.labels : [];
  const parts = [element, ...standIns].filter(isShown);
  if (!parts.length) return { waiting: `${selector} is hidden` };
  const points = () => parts.flatMap(pointsOf);
  const reaches = (point) => {
    const hit = elementAt(...point);
    const isOwn = (label) => holds(label, hit) && !hit.closest("a[href]");
    return holds(element, hit) || [...(element.labels ?? [])].some(isOwn);
  };
  // What is in a frame's own viewport may be outside that of the page.
  if (window !== top) parts[0].scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  let point = points().find(reaches);
  if (!point) {
    parts[0].scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    point = points().find(reaches);
  }
  if (point) return isMoving(element) ? { waiting: `${selector} did not stop moving` } : { done: point };
  const cover = points().map((point) => elementAt(...point)).find(Boolean);
  return { waiting: cover ? `${selector} is covered by ${describe(cover)}` : `${selector} is out of reach` };
}
