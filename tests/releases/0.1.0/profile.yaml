version: 1
exploration: {trials: 40}
matching: {doubt_below: 0.4}
