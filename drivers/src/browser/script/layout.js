// Tells whether something is covered, or has its text cut off.

// From `node` itself outwards, as it is drawn.
function ancestry(node) {
  const all = [];
  for (; node; node = parentOf(node)) if (node.nodeType === Node.ELEMENT_NODE) all.push(node);
  return all;
}

function linesOf(textNode) {
  const range = new Range();
  range.selectNodeContents(textNode);
  return [...range.getClientRects()].filter(({ width, height }) => width > 0 && height > 0);
}

// The texts in `root` that are drawn, or those that come after the start of `from`.
function* textsIn(root, from = root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  walker.currentNode = from;
  while (walker.nextNode()) {
    const [node, parent] = [walker.currentNode, walker.currentNode.parentElement];
    if (node.data.trim() && parent && isLegible(parent) && linesOf(node).length) yield node;
  }
}

const alphaOf = (colour) => Number(/(?:^rgba\(.*,|\/) *([\d.]+)\)$/.exec(colour)?.[1] ?? 1);

function hidesWhatIsBehind(element) {
  const { backgroundColor, backgroundImage, backdropFilter } = getComputedStyle(element);
  const isPainted = alphaOf(backgroundColor) >= 0.5 || backgroundImage !== "none" || backdropFilter !== "none";
  return element.checkVisibility({ opacityProperty: true }) && (isPainted || element.matches("img, video, canvas, iframe"));
}

// What is in front of `element` at this point, the nearest to the user first.
function inFrontOf(element, x, y) {
  const stack = element.getRootNode().elementsFromPoint(x, y);
  const own = stack.findIndex((hit) => holds(hit, element) || holds(element, hit));
  return own < 0 ? [] : stack.slice(0, own);
}

const isCovered = (element) =>
  pointsOf(element).some((point, index) => {
    const others = inFrontOf(element, ...point);
    // Whatever is over the middle would take a click. At a corner it may only be a badge.
    return index === 0 ? others.length > 0 : index % 3 === 0 && others.some(hidesWhatIsBehind);
  });

// The elements that cut `textNode` off along an axis, up to the first that a user can scroll.
function clippersOf(textNode, overflow) {
  const clippers = [];
  let isAbsolute = false;
  for (const element of ancestry(textNode)) {
    const style = getComputedStyle(element);
    if (element.matches("html, body")) break;
    if (isAbsolute && style.position === "static" && style.transform === "none") continue;
    if (/auto|scroll/.test(style[overflow])) break;
    if (style[overflow] !== "visible" && !/^(inline|contents)$/.test(style.display)) clippers.push(element);
    if (style.position === "fixed") break;
    isAbsolute = style.position === "absolute";
  }
  return clippers;
}

// The element that shows a part of `textNode` and hides the rest. Text that is hidden whole is not cut.
function cutterOf(textNode) {
  const [SLACK_PX, LINE_SLACK] = [2, 0.3];
  const lines = linesOf(textNode);
  let shown = lines.map(({ left, right, top, bottom }) => ({ left, right, top, bottom }));
  let cutter = null;
  for (const [overflow, start, end] of [["overflowX", "left", "right"], ["overflowY", "top", "bottom"]]) {
    for (const clipper of clippersOf(textNode, overflow)) {
      const box = clipper.getBoundingClientRect();
      shown = shown.map((line, index) => {
        const kept = { ...line, [start]: Math.max(line[start], box[start]), [end]: Math.min(line[end], box[end]) };
        // A line's box is taller than its letters.
        const slack = start === "top" ? lines[index].height * LINE_SLACK : SLACK_PX;
        if (Math.max(kept[start] - line[start], line[end] - kept[end]) > slack) cutter ??= clipper;
        return kept;
      });
    }
  }
  const isSeen = shown.some(({ left, right, top, bottom }) => Math.min(right - left, bottom - top) > SLACK_PX);
  return isSeen ? cutter : null;
}

// The elements that cut off some of the text in `element`.
function cuttersOf(element) {
  if (isField(element)) return element.scrollWidth > element.clientWidth + 2 && element.clientWidth > 2 ? [element] : [];
  return [...textsIn(element)].map(cutterOf).filter(Boolean);
}

function boxOf(element) {
  const { top, left, width, height } = element.getBoundingClientRect();
  return { top, left, width, height, covered: isCovered(element), clipped: cuttersOf(element).length > 0 };
}
