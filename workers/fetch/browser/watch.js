// Runs before a page's own scripts, and tells when the page is at rest.
const LONGEST_TIMER = 3000; // ms; a longer one is not drawing the page
const DEEPEST_TIMER = 4; // a timer that keeps setting itself is a clock

const timers = new Set();
const { setTimeout: later, clearTimeout: cancel, requestAnimationFrame: nextFrame } = window;
let depth = 0;
let changes = 0;
let timersSet = 0;

window.setTimeout = (action, delay, ...values) => {
  if (typeof action !== "function") return later(action, delay, ...values);
  const own = depth + 1;
  const id = later(() => {
    timers.delete(id);
    depth = own;
    try {
      action.apply(window, values);
    } finally {
      depth = 0;
    }
  }, delay);
  if (own <= DEEPEST_TIMER && !(delay > LONGEST_TIMER)) {
    timers.add(id);
    timersSet++;
  }
  return id;
};
window.clearTimeout = (id) => {
  timers.delete(id);
  cancel(id);
};

const observer = new MutationObserver(() => changes++);
const observe = (root) => observer.observe(root, { childList: true, characterData: true, subtree: true });
observe(document);
const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  observe(root);
  return root;
};

// These would reach the network by a way of their own.
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];
window.open = () => null;

// Frames that are out of sight get no animation frames, hence the timer.
const frame = () => new Promise((done) => (nextFrame(done), later(done, 100)));
const drawn = () => frame().then(frame);

function* elements(root = document) {
  for (const element of root.querySelectorAll("*")) {
    yield element;
    if (element.shadowRoot) yield* elements(element.shadowRoot);
  }
}

const whole = (pattern) => new RegExp(`^(?:${pattern})$`, "i");
const LOADING = whole(words.LOADING);
const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
const textOf = (element) => element.textContent.replace(/\s+/g, " ").trim();

api.pulse = async () => {
  await drawn();
  return { changes, waiting: timers.size > 0 || document.readyState !== "complete" };
};

api.looksUnfinished = () => {
  let said = false;
  for (const element of elements()) {
    if (element.getAttribute("aria-busy") === "true" && isShown(element)) return true;
    if (element.childElementCount || !isShown(element)) continue;
    const text = textOf(element);
    if (LOADING.test(text)) return true;
    said ||= text !== "" || element.contentWindow !== undefined;
  }
  return !said && !document.body?.innerText.trim();
};
