# The photo paper's three models, briefly trained, beside the shipped one. See docs/models.md.
surveys:
  pier: {example: {seed: 9001}, scale: {markers: {size_mm: 80}}}
models:
  topocrack: &recipe
    architecture: topocrack
    data: labelled_photos
    steps: 2000
    learning_rate: 0.002
    sources:
      crspee-spalling: {classes: [spalling], weight: 1.5}
      masonry-dais: {classes: [crack], weight: 0.4, backdrop: true, group: '.*_'}
      mdmcs: {weight: 0.8}
      rf-crack: {classes: [crack], weight: 1.5}
      rf-spalling-rebar: {classes: [], classes_where_drawn: [spalling], weight: 1.5}
      sdnet2018-negatives: {classes: [crack, spalling], weight: 0.3, backdrop: true, group: '.*-'}
      uav75: {classes: [crack], zoom: [0.8, 1.6], held_out: val_}
  hma: {<<: *recipe, architecture: hma, learning_rate: 0.004}
  nnunet: {<<: *recipe, architecture: nnunet, steps: 600, nnunet: {quick: true}}
model_comparison: {}
