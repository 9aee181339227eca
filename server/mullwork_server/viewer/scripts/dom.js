// Building elements. Strings only ever become text nodes, so nothing in a trace can be markup.

// Control characters, and the bidi controls that reorder text on screen.
const UNSAFE_CHARACTERS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

export const escaped = (text) => text.split("").map((unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0")).join("");

const escapeControls = (text) => String(text).replaceAll("\r\n", "\n").replace(UNSAFE_CHARACTERS, escaped);

/** el("p.muted", {title: "…"}, "text", child, [more]). Null, false and "" are skipped. */
export function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.filter(Boolean).join(" ");
  if (parts[0]?.constructor === Object) setAttributes(node, parts.shift());
  for (const part of parts.flat(Infinity)) {
    if (part instanceof Node) node.append(part);
    else if (part || part === 0) node.append(escapeControls(part));
  }
  return node;
}

// Not every browser lets the keyboard reach a box that scrolls. Only those that do are tab stops.
const boxes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollHeight > target.clientHeight || target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
    if (!target.isConnected) boxes.unobserve(target);
  }
});

/** `el`, for a box that may be too small for what it holds. */
export function scrollBox(selector, ...parts) {
  const node = el(selector, ...parts);
  boxes.observe(node);
  return node;
}

export function svg(tag, attributes, children = []) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(node, attributes);
  for (const child of children) node.append(child);
  return node;
}

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    // The page's policy forbids style attributes, but allows this.
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
}

export const byId = (id) => document.getElementById(id);

const painted = new WeakMap();

/** Rebuild a region only if what it shows has changed, so that a reader is not disturbed. */
export function paint(region, shown, build) {
  const signature = JSON.stringify(shown);
  if (painted.get(region) === signature) return;
  painted.set(region, signature);
  const { scrollTop, scrollLeft } = region;
  region.replaceChildren(...[build()].flat(Infinity).filter(Boolean));
  Object.assign(region, { scrollTop, scrollLeft });
}
