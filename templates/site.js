// Sorts and searches the index. Without it, the rows stand worst first, and the counts still filter them.
{
  const register = document.querySelector(".register");
  const body = register.querySelector("tbody");
  const rows = [...body.rows];
  const headings = [...register.querySelectorAll("thead th")];
  const search = register.querySelector("[type=search]");

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      const rank = (row) => JSON.parse(row.dataset.ranks)[column];
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      body.append(...rows.sort((one, other) => sign * (rank(one) - rank(other))));
    });
  });
  headings[2].setAttribute("aria-sort", "ascending");

  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const filter = () => {
    const words = folded(search.value).split(/\s+/);
    for (const row of rows) {
      const text = folded(`${row.cells[0].textContent} ${row.cells[1].textContent}`);
      row.hidden = !words.every((word) => text.includes(word));
    }
    register.querySelector("output").value = rows.filter((row) => row.offsetParent).length;
  };
  register.addEventListener("input", filter);
  register.querySelector(".search").hidden = false;
  register.classList.add("sortable");
  filter();
}
