function drawViews() {
  if (!metrics.length) return;
  const withInstances = data.metrics.filter((metric) => metric.worst.length);
  const instances = withInstances.length ? new Instances(withInstances) : null;
  const explorer = new Explorer((metric) => instances && instances.showPattern(metric));
  const chooseRanks = explorer.chooseRanks.bind(explorer);
  const maps = element("div", {class: "maps"});
  const addMap = (/** @type {Grid|null} */ grid, /** @type {(grid: Grid) => MapDesign} */ design) =>
    grid && maps.append(new MapView(grid, design(grid), chooseRanks).section);
  addMap(data.heatMap, heatMapDesign);
  addMap(data.waitMatrix, waitMatrixDesign);
  addMap(data.bytesMatrix, bytesMatrixDesign);
  byId("views").replaceChildren(explorer.section, maps, instances ? instances.section : "");
}

drawViews();
