// Counts clicks, and keeps a half-filled page across a reload. The pages work without it.
const form = document.querySelector("form:has([name=step])");
if (form) {
  const page = `${location.search} ${form.elements.csrf.value.slice(0, 8)} ${form.elements.step.value}`;
  const fields = [...form.querySelectorAll("[name^=item]")];
  const state = (field) => (field.type === "textarea" ? "value" : "checked");
  const draft = JSON.parse(sessionStorage.getItem("draft"));
  const clicks = form.elements.clicks;

  clicks.value = 0;
  if (draft?.page === page) {
    clicks.value = draft.clicks;
    fields.forEach((field, at) => (field[state(field)] = draft.values[at]));
  }
  form.addEventListener("input", (event) => {
    if (event.target.type !== "textarea") clicks.value++;
    const values = fields.map((field) => field[state(field)]);
    sessionStorage.setItem("draft", JSON.stringify({ page, clicks: clicks.value, values }));
  });
}
