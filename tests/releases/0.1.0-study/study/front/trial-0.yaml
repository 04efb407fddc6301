version: 1
exploration:
  trials: 2
