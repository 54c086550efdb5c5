function drawViews() {
  const chains = new ChainView();
  const hasChains = data.served || data.chains.length || data.stuck.threads.some((thread) => thread[3] >= 0);
  byId("timelines").replaceChildren(data.served ? new Timeline(data.served, chains).section : "",
    hasChains ? chains.section : "");
  // What happened before a hang matters less than the hang.
  if (data.stuck.threads.length) byId("timelines").after(byId("findings"));
  byId("timelines").before(selectionBar());

  if (metrics.length) {
    const maps = element("div", {class: "maps"});
    const addMap = (/** @type {Grid|null} */ grid, /** @type {(grid: Grid) => MapDesign} */ design) =>
      grid && maps.append(new MapView(grid, design(grid)).section);
    addMap(data.heatMap, heatMapDesign);
    addMap(data.waitMatrix, waitMatrixDesign);
    addMap(data.bytesMatrix, bytesMatrixDesign);
    const ranks = rankListDesign();
    byId("views").replaceChildren(new Explorer().section, maps,
      element("div", {class: "columns"},
        ranks.rows.length ? new ListView(ranks).section : "", functionList()));
  }

  const showAnswer = () => {
    const section = hasChains ? chains.section : document.getElementById("explorer");
    if (section) section.scrollIntoView();
    chains.heading.focus({preventScroll: true});
  };
  for (const link of document.querySelectorAll("a.show-me")) {
    link.addEventListener("click", (event) => {
      const {ctrlKey, metaKey, shiftKey} = /** @type {MouseEvent} */ (event);
      if (ctrlKey || metaKey || shiftKey) return;
      event.preventDefault();
      select(choiceOfFinding((link.getAttribute("href") || "").split("=")[1]));
      showAnswer();
    });
  }
  addEventListener("popstate", readAddress);
  readAddress();
  if (selection.finding || selection.wait) showAnswer();
}

drawViews();
