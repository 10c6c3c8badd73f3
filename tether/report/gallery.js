for (const gallery of document.querySelectorAll(".gallery")) {
  const form = gallery.querySelector(".filters");
  const menus = [...form.querySelectorAll("select")];
  const search = form.querySelector("input");
  const cases = [...gallery.querySelectorAll(".case")].map((element) => ({
    element,
    title: element.querySelector("summary").textContent,
    exhibits: [...element.querySelectorAll(".exhibit")].map((exhibit) => ({
      element: exhibit,
      tags: JSON.parse(exhibit.dataset.tags),
    })),
  }));

  const filter = () => {
    const sought = search.value.trim().toLowerCase();
    let shown = 0;
    for (const { element, title, exhibits } of cases) {
      for (const { element: exhibit, tags } of exhibits) {
        const text = `${title} ${exhibit.lastElementChild.textContent}`.toLowerCase();
        const fits = menus.every((menu) => !menu.value || tags[menu.name].includes(menu.value));
        exhibit.hidden = !(fits && text.includes(sought));
        shown += !exhibit.hidden;
      }
      element.hidden = exhibits.every((exhibit) => exhibit.element.hidden);
    }
    form.querySelector("output").value = `${shown} shown`;
  };

  form.hidden = false;
  form.addEventListener("input", filter);
  filter();
}
