// The page as a person sees it. A node is sent once; later snapshots refer to it by number.
const DEEPEST = 150;
const LEFT_OUT = new Set(["style", "noscript", "template", "base"]);
const PHRASES = new Set(["span", "a", "b", "strong", "em", "i", "small", "label", "time", "code", "button"]);
const numbers = new Map();
const dismissed = new WeakSet();
let fresh = [];

function numbered(node) {
  const key = JSON.stringify(node);
  if (!numbers.has(key)) {
    numbers.set(key, numbers.size);
    fresh.push(node);
  }
  return numbers.get(key);
}

function shownChildren(element) {
  const assigned = element.assignedNodes?.();
  return assigned?.length ? assigned : (element.shadowRoot ?? element).childNodes;
}

function attributesOf(element, style, inherited) {
  const found = {};
  for (const { name, value } of element.attributes) if (!/^on|^srcdoc$/.test(name)) found[name] = value;
  // Handlers are left out, but not that a link asks before it acts.
  if (/\bconfirm\w*\s*\(/i.test(element.getAttribute("onclick"))) found["data-confirm"] = "";
  for (const name of ["href", "src"]) {
    const address = found[name];
    if (address && !address.startsWith("#")) found[name] = URL.parse(address, element.baseURI)?.href ?? address;
  }
  if (element.type === "password" || element.type === "hidden") delete found.value;
  if (element.checked) found.checked = "";
  if (element.rowcallFrame !== undefined) found["data-rowcall-frame"] = element.rowcallFrame;
  if (!style) return found;
  const invisible = style.visibility !== "visible" && inherited?.visibility !== style.visibility;
  const tiny = style.fontSize === "0px" && !element.childElementCount && textOf(element);
  if (style.display === "none" || invisible || tiny) found.hidden = "";
  else {
    // The reader takes these for hidden, but the browser knows better.
    delete found.hidden;
    if (found.class) found.class = found.class.replace(/(?<!\S)(?:hidden|d-none)(?!\S)/g, "");
  }
  if (style.textDecorationLine.includes("line-through")) found.style = "text-decoration:line-through";
  return found;
}

function copy(node, into, level, inherited) {
  if (node.nodeType === Node.TEXT_NODE) return into.push(numbered(node.data));
  if (node.nodeType !== Node.ELEMENT_NODE || dismissed.has(node)) return;
  const tag = node.localName;
  if (LEFT_OUT.has(tag) || (tag === "script" && !node.type.includes("json"))) return;
  if (tag === "meta" && (node.httpEquiv || node.hasAttribute("charset"))) return;
  if (level > DEEPEST) return into.push(numbered(node.innerText ?? ""));
  const style = document.body?.contains(node) || node.getRootNode() !== document ? getComputedStyle(node) : null;
  const children = tag === "slot" ? into : [];
  if (tag !== "svg") for (const child of shownChildren(node)) copy(child, children, level + 1, style);
  if (tag === "slot") return;
  into.push(numbered([tag, attributesOf(node, style, inherited), children]));
  // Scripts put no white space between boxes, and their words would run together.
  if (PHRASES.has(tag) && /^(?:block|flex|grid|table)/.test(style?.display)) into.push(numbered(" "));
}

api.snapshot = () => {
  const start = numbers.size;
  const root = [];
  fresh = [];
  copy(document.documentElement, root, 0, null);
  return JSON.stringify({ start, fresh, root: root[0] });
};
