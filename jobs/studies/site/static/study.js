// Keeps a half-filled page, counts clicks, and guards against slips. The pages work without it.
const form = document.querySelector("form");
const owner = document.querySelector("[data-owner]")?.dataset.owner;

// A participant has one draft, of their newest page, which all their tabs share. It outlasts the
// tabs, and ends with the study.
const drafts = {
  key: `segue-draft-${owner}`,
  seen: null, // The stored text, as this tab last read or wrote it.
  // Returns the draft if another tab has changed it, null if one has removed it, or else undefined.
  readChange() {
    try {
      const text = localStorage.getItem(this.key);
      if (text !== this.seen) return JSON.parse((this.seen = text));
    } catch {} // The browser may forbid storage.
  },
  write(draft) {
    try {
      const text = draft && JSON.stringify(draft);
      if (text) localStorage.setItem(this.key, text);
      else localStorage.removeItem(this.key);
      this.seen = text;
    } catch {}
  },
};

function keepDraft(step) {
  const fields = [...form.querySelectorAll("[name^=item]")];
  const state = (field) => (field.type === "textarea" ? "value" : "checked");
  const { clicks, skip } = form.elements;
  let isBehind = false; // Whether another tab is further on.

  function offerSkipIfBlank() {
    if (skip) skip.disabled = fields.some((f) => (f.type === "textarea" ? f.value.trim() : f.checked));
  }
  function restore(draft, justAnswered) {
    clicks.value = draft.clicks;
    fields.forEach((field, at) => {
      if (field.name !== justAnswered) field[state(field)] = draft.values[at];
    });
    offerSkipIfBlank();
  }
  function save() {
    const values = fields.map((field) => field[state(field)]);
    if (!isBehind) drafts.write({ step, clicks: clicks.value, values });
  }
  function catchUp(justAnswered) {
    const draft = drafts.readChange();
    if (draft?.step === step) restore(draft, justAnswered);
    else if (draft === null || draft?.step > step) {
      isBehind = true;
      location.reload();
    }
  }

  const draft = drafts.readChange();
  clicks.value = 0;
  isBehind = draft?.step > step;
  if (draft?.step === step) restore(draft);
  else save(); // This tells the other tabs that their page has been answered.

  // A suspended tab misses events, so it also catches up before it saves or sends anything.
  for (const type of ["storage", "focus", "visibilitychange"]) addEventListener(type, () => catchUp());
  for (const button of document.querySelectorAll("button")) button.addEventListener("click", () => catchUp());
  form.addEventListener("input", (event) => {
    catchUp(event.target.name);
    if (event.target.type !== "textarea") clicks.value++;
    save();
    offerSkipIfBlank();
  });
}

// Every entry in the history leads to the next unanswered page. So an entry remembers the step that
// it first showed, and the browser must not scroll to where that page was left.
function explainBack(step) {
  history.scrollRestoration = "manual";
  const first = history.state?.step ?? step;
  history.replaceState({ step: first }, "");
  if (first < step) document.querySelector("#answered")?.removeAttribute("hidden");
}

function guardAgainstSlips() {
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  });
  let sentAt = -Infinity;
  form.addEventListener("submit", (event) => {
    // A double tap sends the page once. After a pause, sending again is a retry.
    if (event.timeStamp - sentAt < 3000) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}

// The cues stay in view only while they leave most of the screen to the controls.
function pinCuesIfTheyFit() {
  const cues = document.querySelector(".cues");
  if (!cues) return;
  const fits = cues.offsetHeight <= innerHeight / 3;
  cues.classList.toggle("pinned", fits);
  document.documentElement.style.scrollPaddingTop = fits ? `${cues.offsetHeight + 56}px` : "";
}

const step = Number(form?.elements.step?.value ?? 0);
if (form) guardAgainstSlips();
if (form || owner) explainBack(step);
if (step) {
  keepDraft(step);
  pinCuesIfTheyFit();
  addEventListener("resize", pinCuesIfTheyFit);
} else if (owner) {
  drafts.write(null);
}
// A page that Back or Forward brings out of the browser's memory may have been answered since.
addEventListener("pageshow", (event) => event.persisted && location.reload());
