function drawViews() {
  if (!metrics.length) return;
  const withInstances = data.metrics.filter((metric) => metric.worst.length);
  const instances = withInstances.length ? new Instances(withInstances) : null;
  const explorer = new Explorer((metric) => instances && instances.showPattern(metric));
  const chooseRanks = explorer.chooseRanks.bind(explorer);
  const maps = element("div", {class: "maps"});
  if (data.heatMap) maps.append(new MapView(data.heatMap, heatMapDesign(data.heatMap), chooseRanks).section);
  if (data.waitMatrix) {
    maps.append(new MapView(data.waitMatrix, waitMatrixDesign(data.waitMatrix), chooseRanks).section);
  }
  byId("views").replaceChildren(explorer.section, maps, instances ? instances.section : "");
}

drawViews();
