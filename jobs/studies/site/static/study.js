// Keeps a half-filled page, counts clicks, and guards against slips. The pages work without it.
const form = document.querySelector("form");
const owner = document.querySelector("[data-owner]")?.dataset.owner;

// A participant has one draft, of their newest page. It outlasts the tab, and ends with the study.
const drafts = {
  key: `segue-draft-${owner}`,
  read() {
    try {
      return JSON.parse(localStorage.getItem(this.key));
    } catch {
      return null; // The browser may forbid storage.
    }
  },
  write(draft) {
    try {
      if (draft) localStorage.setItem(this.key, JSON.stringify(draft));
      else localStorage.removeItem(this.key);
    } catch {}
  },
};

function keepDraft() {
  const step = Number(form.elements.step.value);
  const fields = [...form.querySelectorAll("[name^=item]")];
  const state = (field) => (field.type === "textarea" ? "value" : "checked");
  const clicks = form.elements.clicks;
  const draft = drafts.read();

  clicks.value = 0;
  if (draft?.step === step) {
    clicks.value = draft.clicks;
    fields.forEach((field, at) => (field[state(field)] = draft.values[at]));
  }
  form.addEventListener("input", (event) => {
    if (event.target.type !== "textarea") clicks.value++;
    if (drafts.read()?.step > step) return; // Another tab is further on.
    drafts.write({ step, clicks: clicks.value, values: fields.map((field) => field[state(field)]) });
  });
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

if (form) guardAgainstSlips();
if (form?.elements.step) {
  keepDraft();
  pinCuesIfTheyFit();
  addEventListener("resize", pinCuesIfTheyFit);
} else if (owner) {
  drafts.write(null);
}
// A page that Back or Forward brings out of the browser's memory may have been answered since.
addEventListener("pageshow", (event) => event.persisted && location.reload());
