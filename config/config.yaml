# The built-in example, which runs when nothing else is configured. README.md here lists every key.
surveys:
  pier:
    example: {seed: 1}
    scale: {markers: {dictionary: DICT_4X4_100, size_mm: 80}}
