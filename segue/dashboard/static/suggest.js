// Suggests matches while someone types. The forms work without this script.
"use strict";

const PAUSE_MS = 150, SHORTEST = 2, LONGEST = 200;

// `typed` returns the text to look for, and `choose` acts on a suggestion.
function suggest(field, filter, typed, choose) {
  const list = document.createElement("ul");
  let matches = [], current = -1, timer, turn = 0;
  list.id = `suggestions-${field.name}`;
  list.className = "suggestions";
  list.setAttribute("role", "listbox");
  field.closest(".suggesting").append(list);
  field.autocomplete = "off";
  field.setAttribute("aria-autocomplete", "list");
  field.setAttribute("aria-controls", list.id);
  if (field.type === "search") field.setAttribute("role", "combobox");

  function mark(place) {
    current = place;
    [...list.children].forEach((item, at) => item.setAttribute("aria-selected", at === place));
    field.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function option(match, at) {
    const item = document.createElement("li"), detail = document.createElement("small");
    item.id = `${list.id}-${at}`;
    item.setAttribute("role", "option");
    detail.textContent = match.detail;
    item.append(match.name, detail);
    item.addEventListener("click", () => take(match));
    return item;
  }

  function show(found) {
    matches = found;
    list.replaceChildren(...found.map(option));
    list.hidden = !found.length;
    field.setAttribute("aria-expanded", !list.hidden);
    mark(-1);
  }

  function forget() {
    clearTimeout(timer);
    turn += 1; // An answer that is still on its way is then ignored.
  }

  function close() {
    forget();
    show([]);
  }

  function take(match) {
    close();
    choose(match);
  }

  async function ask(q) {
    const own = turn;
    const found = await fetch(`/suggest?${new URLSearchParams({ q, ...filter })}`)
      .then((answer) => (answer.ok ? answer.json() : []))
      .catch(() => []);
    if (own === turn) show(found);
  }

  field.addEventListener("input", () => {
    const q = typed().trim();
    if (q.length < SHORTEST || q.length > LONGEST) return close();
    forget();
    mark(-1);
    timer = setTimeout(ask, PAUSE_MS, q);
  });
  field.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    if (event.key === "ArrowDown") mark((current + 1) % matches.length);
    else if (event.key === "ArrowUp") mark((current < 1 ? matches.length : current) - 1);
    else if (event.key === "Enter" && current >= 0) take(matches[current]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  field.addEventListener("click", close);
  field.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // The field keeps the focus.
  close();
}

const search = document.querySelector("input[name=q]");
suggest(search, {}, () => search.value, (match) => location.assign(match.address));

const songs = document.querySelector("textarea[name=songs]");
if (songs) {
  const line = () => {
    const text = songs.value, at = songs.selectionStart;
    return [text.slice(0, at).lastIndexOf("\n") + 1, `${text}\n`.indexOf("\n", at)];
  };
  suggest(songs, { kind: "song" }, () => songs.value.slice(...line()), (match) => {
    const [start, end] = line(), isLast = end === songs.value.length;
    songs.setRangeText(match.line.slice(0, LONGEST) + (isLast ? "\n" : ""), start, end, "end");
  });
}
