// What a sweep asks of a page. The same functions look at the real pages and at the one with planted faults.

const MOST_OF_A_SORT = 20;
const PLANTED = "fencepost-planted";

// The way to an element, which holds when the page is loaded again.
function pathOf(element) {
  const steps = [];
  for (let node = element; node.parentNode || node.host; node = node.parentNode ?? node.host) {
    steps.unshift(node.host ? "shadow" : [...node.parentNode.children].indexOf(node));
  }
  return steps.join("/");
}

const elementOf = (path) => path.split("/").reduce((node, step) => (step === "shadow" ? node?.shadowRoot : node?.children[step]), document);

// What the same part of a template is called on every page. An id or a number is often the page's own.
function likenessOf(element) {
  const own = (it) => (it.classList[0] ? `${it.localName}.${it.classList[0]}` : describe(it));
  const named = ancestry(element).find((it) => it.classList[0] || (it === element && it.id));
  return (named && named !== element ? `${own(named)} ${element.localName}` : own(element)).replace(/\d+/g, "");
}

// An element as a person would look for it.
function nameOf(element) {
  const named = ancestry(element).find((it) => it.id || it.classList[0]);
  return named && named !== element ? `${element.localName} in ${describe(named)}` : describe(element);
}

const shorten = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

// `excuses` are addresses without which the page may rightly have this defect.
const defect = (claim, cause, detail, element, excuses = []) => ({
  claim,
  cause,
  detail,
  element: element?.isConnected && element.ownerDocument === document ? pathOf(element) : null,
  excuses,
});

const unloadedOf = (wanted) => unloaded().filter(({ kind }) => kind === wanted).map(({ url }) => url);
// A sheet that only brings fonts changes little.
const missingStyles = () => unloadedOf("style").filter((url) => !/font/i.test(url));

function consoleDefects() {
  // A page that cancels the event has dealt with the error.
  const thrown = state.uncaught.filter((event) => !event.defaultPrevented && !/^ResizeObserver /.test(event.message));
  const exceptions = thrown.map(({ error, reason, message, filename, lineno }) => {
    const value = error ?? reason ?? message;
    const words = shorten(squash(value?.message ? `${value.name}: ${value.message}` : String(value)), 200);
    const file = URL.parse(filename ?? "")?.pathname;
    const excuses = /^(ReferenceError|TypeError)/.test(words) ? unloadedOf("script") : [];
    return defect("console", words, `uncaught ${words}${file ? ` (${file}:${lineno})` : ""}`, null, excuses);
  });
  const loads = unloaded().filter(({ url }) => new URL(url).origin === location.origin);
  const noun = { script: "script", style: "style sheet", image: "image" };
  return exceptions.concat(
    loads.map(({ url, kind, element }) =>
      defect("console", url, `the ${noun[kind]} ${url.slice(location.origin.length)} does not load`, element),
    ),
  );
}

// The outermost elements that stick out of the page, or whose text does.
function widerThan(width, parent) {
  const isRightToLeft = getComputedStyle(document.body).direction === "rtl";
  const sticksOut = ({ left, right }) => (isRightToLeft ? left + scrollX < -1 : right + scrollX > width + 1);
  const children = [...(parent.shadowRoot?.children ?? []), ...parent.children];
  return children.flatMap((element) => {
    const [style, box] = [getComputedStyle(element), element.getBoundingClientRect()];
    if (style.display === "none" || style.position === "fixed") return [];
    if (box.width > 0 && sticksOut(box)) return [element];
    if (style.overflowX !== "visible" && style.display !== "inline") return [];
    const texts = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    return texts.flatMap(linesOf).some(sticksOut) ? [element] : widerThan(width, element);
  });
}

function overflowDefects(deviceWidth) {
  const [root, body] = [document.documentElement, document.body];
  const { clientWidth, scrollWidth } = document.scrollingElement ?? root;
  if (clientWidth > deviceWidth * 1.1) {
    const tag = document.querySelector("meta[name=viewport i]");
    const why = tag ? `its meta[name=viewport] says "${tag.content}"` : "it has no meta[name=viewport]";
    return [defect("overflow", "viewport", `the page is laid out ${clientWidth} px wide, as ${why}`, body)];
  }
  // The viewport takes the overflow of the body, unless the root has its own.
  const [ofRoot, ofBody] = [root, body].map((element) => getComputedStyle(element).overflowX);
  const excess = Math.max(
    /hidden|clip/.test(ofRoot === "visible" ? ofBody : ofRoot) ? 0 : scrollWidth - clientWidth,
    ofRoot !== "visible" && /auto|scroll/.test(ofBody) ? body.scrollWidth - body.clientWidth : 0,
  );
  if (excess <= 1) return [];
  const found = widerThan(clientWidth, body);
  const reach = (element) => element.getBoundingClientRect().left + element.scrollWidth;
  const culprits = found.length ? found.sort((one, other) => reach(other) - reach(one)) : [body];
  // Items of one row stick out for one reason.
  const firsts = culprits.filter((it, index) => index === culprits.findIndex((other) => other.parentNode === it.parentNode));
  return firsts.map((element) =>
    defect("overflow", likenessOf(element), `${nameOf(element)} makes the page scroll sideways by ${excess} px`, element, missingStyles()),
  );
}

const BUTTONS = "button, [role=button], input[type=submit], input[type=button], input[type=reset], a.btn, a.button";

function isCutOnPurpose(element, cutter) {
  const style = getComputedStyle(cutter);
  const around = ancestry(element).map((it) => getComputedStyle(it));
  const isMasked = [style, ...around].some((it) => it.clip !== "auto" || it.clipPath !== "none" || it.maskImage !== "none");
  const own = around[0];
  if (isMasked || alphaOf(own.color) === 0 || Math.abs(parseFloat(own.textIndent)) >= 100) return true;
  // An ellipsis tells the reader that there is more. A button has nowhere else to say it.
  if (style.textOverflow === "ellipsis" || style.webkitLineClamp !== "none") {
    return !element.matches(BUTTONS) || element.matches("[title], [aria-haspopup], [aria-expanded]");
  }
  if (holds(element, cutter) || squash(cutter.textContent) === squash(element.textContent)) return false;
  // A carousel or a folded section shows a part of much more.
  const between = around.slice(0, ancestry(element).indexOf(cutter));
  const holdsMore = cutter.scrollWidth > cutter.clientWidth * 1.8 || cutter.scrollHeight > cutter.clientHeight * 1.8;
  return holdsMore || style.maxHeight !== "none" || between.some((it) => it.transform !== "none" || it.translate !== "none");
}

function clippedDefects() {
  const sought = `${BUTTONS}, label, h1, h2, h3, h4, h5, h6, [role=heading]`;
  const isCut = (element) => cuttersOf(element).some((cutter) => !isCutOnPurpose(element, cutter));
  const cut = everyElement().filter((it) => it.matches(sought) && !it.closest("[aria-hidden=true]") && isLegible(it) && isCut(it));
  return cut.map((element) => {
    const text = shorten(squash(element.matches("input") ? element.value : element.textContent), 40);
    return defect("clipped", likenessOf(element), `the text of ${nameOf(element)} is cut off ("${text}")`, element, missingStyles());
  });
}

function targetOf(fragment) {
  const names = [fragment];
  try {
    names.push(decodeURIComponent(fragment));
  } catch {
    // It is no escape, then.
  }
  const anchor = (name) => [...document.getElementsByName(name)].find((it) => it.matches("a"));
  return names.map((name) => document.getElementById(name) ?? anchor(name)).find(Boolean);
}

function isHeader(element) {
  const { top, height } = element.getBoundingClientRect();
  return /fixed|sticky/.test(getComputedStyle(element).position) && top < innerHeight / 4 && height < innerHeight / 2;
}

// The header that hides what a reader has come for: the first line at or after `target`.
function coverOf(target) {
  if (!isShown(target) || !document.body.contains(target)) return null;
  // The first words may be for screen readers alone.
  const isRead = (node) => ancestry(node).every((it) => it.clientWidth !== 1 && it.clientHeight !== 1);
  const text = textsIn(document.body, target).find(isRead);
  if (!text) return null;
  const [line] = linesOf(text);
  const y = line.top + line.height * 0.4;
  const covers = [0.1, 0.5].map((share) => {
    const front = inFrontOf(text.parentElement, line.left + line.width * share, y).filter(hidesWhatIsBehind);
    return front.flatMap(ancestry).find((it) => isHeader(it) && !holds(it, text));
  });
  return covers.every(Boolean) ? covers[0] : null;
}

// The fragments whose targets a header covers after a plain scroll, each with that header. A script may yet do better.
async function coveredFragments(fragments) {
  const { scrollHeight } = document.scrollingElement ?? document.documentElement;
  // Some headers stick only once the page has been scrolled.
  if (fragments.length && scrollHeight > innerHeight) {
    scrollTo({ top: scrollHeight / 2, behavior: "instant" });
    await frame();
  }
  if (!fragments.length || !everyElement().some(isHeader)) return [];
  return fragments.flatMap((fragment) => {
    const target = targetOf(fragment);
    target?.scrollIntoView({ behavior: "instant" });
    const cover = target && coverOf(target);
    return cover ? [[fragment, likenessOf(cover)]] : [];
  });
}

function linksOf(elements, addressOf) {
  const links = new Map();
  for (const element of elements) {
    const url = URL.parse(addressOf(element), document.baseURI)?.href;
    // Of several links to one address, a screenshot can mark only one that is shown.
    if (/^https?:/.test(url) && !links.get(url)?.checkVisibility()) links.set(url, element);
  }
  return [...links].map(([url, element]) => ({ url, element: pathOf(element) }));
}

// A link that a script turns into a button, or into a request with another method, is no way to a page.
function isPlainLink(element) {
  if (!element.matches("a[href], area[href]")) return false;
  const names = element.getAttributeNames();
  const isScripted = element.matches("[role=button], [role=tab], [onclick], [aria-controls], [aria-haspopup]");
  const isButton = element.getAttribute("href").startsWith("#") && (isScripted || names.some((name) => /^data-.*(toggle|dismiss)$/.test(name)));
  const methods = names.filter((name) => /^data-(turbo-)?method$/.test(name)).map((name) => element.getAttribute(name));
  const writes = methods.some((method) => !/^get$/i.test(method)) || names.some((name) => /^hx-(post|put|patch|delete)$/.test(name));
  return !isButton && !writes;
}

const pause = (ms) => new Promise((resolve) => state.setTimeout(resolve, ms));
const wordsOnThePage = () => shownText(document.body).replace(/\d/g, "");

function add(parent, tag, style, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.style.cssText = `all: initial; display: block; ${style}`.replaceAll(";", " !important;");
  parent.append(element);
  return element;
}

Object.assign(verbs, {
  // Runs before the page's own scripts.
  restrain() {
    if (state.timers) return { done: null };
    state.timers = new Map();
    state.reply = false;
    performance.setResourceTimingBufferSize(5000);
    addEventListener("submit", (event) => event.preventDefault(), { capture: true });
    wrap(HTMLFormElement.prototype, "submit", () => undefined);
    window.navigation?.addEventListener("navigate", (event) => {
      const { sameDocument, url } = event.destination;
      const leaves = state.isMuted ? !sameDocument : window === top && new URL(url).origin !== location.origin;
      if (leaves && /^http/.test(location.protocol)) event.preventDefault();
    });
    const unlessMuted = (instead) => (send, self, args) => (state.isMuted ? instead() : Reflect.apply(send, self, args));
    wrap(window, "fetch", unlessMuted(() => new Promise(() => {})));
    wrap(XMLHttpRequest.prototype, "send", unlessMuted(() => undefined));
    wrap(Navigator.prototype, "sendBeacon", unlessMuted(() => false));
    wrap(window, "setTimeout", (set, self, args) => {
      if (args[1] <= 3000 && state.timers.size < 50) state.timers.set(`${args[1]} ${String(args[0]).slice(0, 200)}`, now() + Number(args[1]));
      return Reflect.apply(set, self, args);
    });
    return { done: null };
  },

  // Waits for fonts, and for the timers of the page that no earlier page had. Gives those.
  async linger(known) {
    const fresh = [...(state.timers ?? [])].filter(([timer]) => !known.includes(timer));
    const left = Math.max(...fresh.map(([, ends]) => ends - now()));
    if (left > 0) await pause(left + 20);
    await Promise.race([document.fonts.ready, pause(3000)]);
    return { done: fresh.map(([timer]) => timer) };
  },

  async survey(deviceWidth, claims) {
    if (!document.body) return { done: {} };
    const layout = () => [
      ...(claims.includes("overflow") ? overflowDefects(deviceWidth) : []),
      ...(claims.includes("clipped") ? clippedDefects() : []),
    ];
    let lasting = layout();
    // Something that is sliding in or unfolding is no defect.
    if (lasting.length) {
      const ends = now() + 2000;
      const isUnderWay = (it) => it.playState === "running" && it.effect.getComputedTiming().endTime < 10_000;
      do await pause(100);
      while (now() < ends && document.getAnimations().some(isUnderWay));
      const earlier = lasting.map(({ cause }) => cause);
      lasting = layout().filter(({ cause }) => earlier.includes(cause));
    }
    const distinct = [...Map.groupBy([...consoleDefects(), ...lasting], ({ claim }) => claim).values()].flatMap((same) =>
      [...Map.groupBy(same, ({ cause }) => cause).values()].map(([first]) => first).slice(0, MOST_OF_A_SORT),
    );
    const all = everyElement();
    const fragments = [...document.querySelectorAll("[id], a[name]")].flatMap((it) => [it.getAttribute("id"), it.matches("a") && it.name]);
    const isDeferred = (it) => it.matches("link[rel~=icon][href], link[rel=apple-touch-icon][href]") || (it.matches("img[src]") && !it.complete);
    const survey = {
      links: linksOf(all.filter(isPlainLink), (it) => it.getAttribute("href")),
      deferred: linksOf(all.filter(isDeferred), (it) => it.currentSrc || it.src || it.href),
      fragments: [...new Set(fragments.filter(Boolean))],
      defects: distinct,
    };
    survey.suspects = claims.includes("anchors") ? await coveredFragments(survey.fragments) : [];
    return { done: survey };
  },

  // Goes to a fragment of this page, by its link if the target is there, as a script may be waiting for that click.
  // The page can send nothing after such a click.
  async jump(fragment) {
    scrollTo({ top: 0, behavior: "instant" });
    await frame();
    const target = targetOf(fragment);
    const leadsThere = (link) => link.hash && link.href.split("#")[0] === location.href.split("#")[0] && targetOf(link.hash.slice(1)) === target;
    const link = target && [...document.links].find(leadsThere);
    state.before = { words: wordsOnThePage(), top: scrollY };
    arm();
    state.isMuted = Boolean(link);
    if (link) link.click();
    else location.hash = fragment;
    return { done: null };
  },

  // What a jump came to, once the scrolling has stopped.
  async landing(fragment) {
    const place = () => {
      const target = targetOf(fragment) ?? document.body;
      return isMoving(target) ? { waiting: "the page did not stop scrolling" } : { done: target.getBoundingClientRect().top };
    };
    const rest = await settle({ frames: 5, ms: 200 }, place, "the page did not stop scrolling");
    if (!("done" in rest)) return rest;
    const { before } = state;
    const target = targetOf(fragment);
    // A script may take a fragment for a view to show, or find its target in its own way.
    const leadsSomewhere = target || (before && (before.words !== wordsOnThePage() || before.top !== scrollY));
    const cover = target && coverOf(target);
    const detail = cover && `after a jump to #${fragment}, ${describe(target)} is under ${describe(cover)}`;
    return {
      done: {
        fragments: leadsSomewhere ? [fragment] : [],
        defects: cover ? [defect("anchors", likenessOf(cover), detail, target, missingStyles())] : [],
      },
    };
  },

  // Plants one fault of each sort but overflow. `missing` is an address at which there is nothing.
  async plant(missing) {
    const [root, body] = [document.documentElement, document.body];
    for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
    root.style.cssText += "; overflow: auto !important; scroll-padding: 0 !important; scroll-snap-type: none !important";
    body.style.cssText += "; overflow: visible !important; contain: none !important; transform: none !important";
    const onTop = "z-index: 2147483647; top: 0; left: 0; background: white;";
    const sheet = add(body, "div", `position: absolute; ${onTop} width: 100px; height: 4000px;`);
    add(sheet, "div", "height: 1000px;");
    add(sheet, "h2", "", { id: PLANTED, textContent: "Target" });
    const narrow = "width: 40px; overflow: hidden; white-space: nowrap;";
    add(sheet, "button", narrow, { className: PLANTED, textContent: "Far too long for its button" });
    add(sheet, "a", "", { href: missing, textContent: "Nowhere" });
    add(sheet, "a", "", { href: `${location.href.split("#")[0]}#${PLANTED}-nowhere`, textContent: "Nowhere" });
    add(body, "div", `position: fixed; ${onTop} width: 100%; height: 200px;`, { className: PLANTED });
    const image = add(sheet, "img", "", { src: `${missing}/${PLANTED}.png` });
    // A page's policy may forbid the script, and over WebDriver a browser hides what the timer throws.
    const script = document.createElement("script");
    script.append(`throw new Error("${PLANTED}")`);
    sheet.append(script);
    state.setTimeout(() => {
      throw new Error(PLANTED);
    });
    await Promise.race([image.decode().catch(() => {}), pause(10_000)]);
    await frame();
    return { done: null };
  },

  // This comes after the jump, as a phone zooms out to show it.
  async plantWideElement() {
    add(document.body, "div", "position: absolute; top: 0; left: 0; width: 3000px; height: 10px;", { className: PLANTED });
    await frame();
    return { done: null };
  },

  async plantDesktopWidth() {
    for (const tag of document.querySelectorAll("meta[name=viewport i]")) tag.content = "width=980";
    await frame();
    return { done: null };
  },

  // Draws a frame around an element, for a screenshot.
  async mark(path, keepsScroll) {
    const element = ancestry(elementOf(path)).find((it) => it.checkVisibility());
    if (!element) return { done: null };
    if (!keepsScroll) element.scrollIntoView({ block: element.offsetHeight > innerHeight ? "start" : "center", behavior: "instant" });
    await frame();
    const { left, top, width, height } = element.getBoundingClientRect();
    const [x, y] = [Math.max(left - 4, 0), Math.max(top - 4, 0)];
    const [across, down] = [Math.min(Math.max(width, 40) + 8, innerWidth - x), Math.min(Math.max(height, 20) + 8, innerHeight - y)];
    const place = `position: fixed; left: ${x}px; top: ${y}px; width: ${across}px; height: ${down}px;`;
    add(document.documentElement, "div", `${place} box-sizing: border-box; border: 3px solid #e0f; z-index: 2147483647;`);
    await frame();
    return { done: null };
  },
});
