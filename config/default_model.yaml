# The recipe of the shipped weights. docs/models.md credits each source and gives the command.
models:
  shipped:
    data: labelled_photos
    start: imagenet
    steps: 13000
    learning_rate: 0.0015
    generated_share: 0.36
    sources:
      crspee-spalling: {classes: [spalling], weight: 1.6, zoom: [0.4, 1.8]}
      masonry-dais: {classes: [crack], weight: 0.4, zoom: [0.6, 1.5], backdrop: true, group: '.*_'}
      mdmcs: {weight: 0.8, zoom: [0.35, 1.8]}
      rf-crack: {classes: [crack], weight: 1.0, zoom: [0.5, 1.6]}
      rf-spalling-rebar:
        {classes: [], classes_where_drawn: [spalling], weight: 1.7, zoom: [0.6, 2.5]}
      sdnet2018-negatives:
        {classes: [crack], weight: 0.4, zoom: [0.7, 1.6], backdrop: true, group: '.*-'}
      uav75: {classes: [crack], weight: 0.9, zoom: [0.7, 1.6], held_out: val_}
