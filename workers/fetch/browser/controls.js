// What a person does to see the rest of a page.
const MORE = whole(words.MORE);
const NEXT = whole(words.NEXT);
const NOT_A_LIST = new RegExp(words.NOT_A_LIST, "i");
const CONSENT = /cookie|consent|gdpr|einwilligung|tracking technolog/i;
const DECLINE = /reject|decline|refuse|deny|necessary|essential|ablehnen|rechazar|rifiuta|weigeren|拒绝/i;
const AGREE = /accept|agree|allow|got it|understand|^ok|close|akzeptier|zustimm|acept|accett|同意|接受/i;
const CLICKABLE = "button, a, input[type=button], input[type=submit], [role=button], [onclick]";
const TABS = "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], button[data-tab], a[data-tab], button.tab, .tabs > button";
const OFF = ":disabled, [disabled], [aria-disabled=true], .disabled, [class*=-disabled]";
const spent = new WeakSet();
let chosen = null;

const labelsOf = (element) =>
  [textOf(element), element.value, element.ariaLabel, element.title].filter((label) => typeof label === "string");
const says = (element, pattern) => labelsOf(element).some((label) => label.length < 60 && pattern.test(label.trim()));

// An ordinary link is followed without the browser.
function isLink(element) {
  const href = (element.closest("a[href]") ?? element.querySelector("a[href]"))?.getAttribute("href") ?? "";
  return !/^\s*(?:#|javascript:|$)/i.test(href);
}

// "Next" under fields to fill in would send them.
const sendsAnswers = (element) =>
  element.type === "submit" && element.form?.querySelector("textarea, [required], [type=password], [type=email], [type=radio]");

function turnsPictures(element) {
  for (let at = element, level = 0; at && level < 3; at = at.parentElement, level++)
    if (NOT_A_LIST.test(`${at.getAttribute("class")} ${at.id}`)) return true;
  return false;
}

function controls(wanted) {
  const found = [];
  for (const element of elements()) {
    const marked = element.matches(CLICKABLE);
    if (!(marked || !element.childElementCount) || spent.has(element) || !wanted(element)) continue;
    if (!marked && (element.closest(CLICKABLE) || !looksClickable(element))) continue;
    if (!isShown(element) || element.closest(OFF) || isLink(element)) continue;
    if (!sendsAnswers(element) && !turnsPictures(element)) found.push(element);
  }
  return found;
}

const looksClickable = (element) =>
  getComputedStyle(element).cursor === "pointer" || element.closest("[class*=pag], [id*=pag], [class*=more], [id*=more]");

// A control is chosen here, judged by rowcall from its markup, and only then pressed.
// It is plain if its words or its role say that it shows rows, and not only its class or its place.
function choose(element, isPlain = false) {
  chosen = element;
  if (!element) return null;
  const control = element.closest(CLICKABLE) ?? element;
  const form = control.type === "submit" ? control.form : null;
  return { control: control.outerHTML.slice(0, 5000), form: form?.cloneNode().outerHTML ?? "", isPlain };
}

api.press = () => {
  timers.clear();
  chosen.click();
  return true;
};

function standsBeside(element, number) {
  let around = element.parentElement;
  while (around && textOf(around) === textOf(element)) around = around.parentElement;
  if (!around || around.textContent.length > 200) return false;
  return [...around.childNodes].some((node) => node.textContent.trim() === String(number));
}

api.chooseConsent = () => {
  for (const box of elements()) {
    const floats = box.matches("dialog[open], [role=dialog], [role=alertdialog]");
    if (!floats && !/fixed|sticky/.test(getComputedStyle(box).position)) continue;
    if (dismissed.has(box) || !isShown(box) || box.innerText?.length > 2500 || !CONSENT.test(box.innerText)) continue;
    const buttons = [...box.querySelectorAll(CLICKABLE)].filter((button) => !isLink(button));
    const answer = buttons.find((b) => says(b, DECLINE)) ?? buttons.find((b) => says(b, AGREE));
    // A whole application can be a fixed box that mentions cookies.
    if (!answer || box.querySelector("main, table, h1")) continue;
    dismissed.add(box);
    return choose(answer);
  }
  return null;
};

const jumps = (element) => element.hash && document.getElementById(element.hash.slice(1));
api.chooseMore = () => choose(controls((e) => says(e, MORE) && !e.closest("header") && !jumps(e)).pop(), true);

// An arrow in each row of a list moves or starts that row's record.
function isInEveryRow(element) {
  const twin = (other) => other.className === element.className && labelsOf(other).join() === labelsOf(element).join();
  const twins = [...element.getRootNode().querySelectorAll(element.localName)].filter(twin);
  // A pager may stand both above and below its list.
  return twins.filter(isShown).length > 2;
}

api.chooseNext = (page) => {
  const isNext = (element) => says(element, NEXT) || element.matches("[rel~=next], .next, .next > *");
  const named = controls((element) => isNext(element) && !isInEveryRow(element));
  const numbered = controls((element) => textOf(element) === String(page + 1) && standsBeside(element, page));
  // "»" can also mean the last page, so it is the last resort.
  const next = named.find((element) => textOf(element) !== "»") ?? numbered[0] ?? named[0];
  return choose(next, next && (next === numbered[0] || says(next, NEXT)));
};

api.chooseSearch = () => {
  const box = document.activeElement;
  const beside = [...(box.parentElement?.querySelectorAll("button, [type=button], [type=submit]") ?? [])];
  const after = beside.filter((button) => !spent.has(button) && box.compareDocumentPosition(button) & 4);
  return choose(after.find((button) => !says(button, /clear|reset|[×✕]/i)));
};

api.giveUpOnChosen = () => void (chosen && spent.add(chosen));

const tabs = () => [...elements()].filter((e) => e.matches(TABS) && isShown(e) && !isLink(e) && !turnsPictures(e));
api.tabs = () => [...new Set(tabs().map(textOf))].filter(Boolean);
api.chooseTab = (label) => {
  const tab = tabs().find((each) => !spent.has(each) && textOf(each) === label);
  return choose(tab, tab?.matches("[role=tab], [data-toggle=tab], [data-bs-toggle=tab], [data-tab]"));
};

const scrolls = (box) =>
  box.clientHeight > 40 && box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY);
const scrollers = () => [...new Set([document.scrollingElement, ...[...elements()].filter(scrolls)])].filter(Boolean);

// Less than a screen at a time, so that a list that recycles its rows shows them all. Stops when the page stirs.
api.scroll = async () => {
  timers.clear();
  const boxes = scrollers();
  const stirs = () => changes + timersSet;
  const [before, deadline] = [stirs(), performance.now() + 2000];
  for (let moved = false; ; moved = true) {
    const moving = boxes.filter((box) => {
      const top = box.scrollTop;
      box.scrollBy({ top: box.clientHeight * 0.8, behavior: "instant" });
      return box.scrollTop > top;
    });
    // A list that is too short to scroll still waits to be told.
    if (!moving.length && !moved) document.dispatchEvent(new Event("scroll", { bubbles: true }));
    await drawn();
    if (!moving.length) return moved;
    if (stirs() !== before || performance.now() > deadline) return true;
  }
};

api.rewind = () => scrollers().forEach((box) => box.scrollTo({ top: 0, behavior: "instant" }));
