query: Every plant that the nursery sells, with its growing facts and price
sources:
  - http://127.0.0.1:8000/
columns:
  - {name: plant, type: text, description: "Common name of the plant, e.g. Foxglove"}
  - {name: latin_name, type: text, description: Scientific name}
  - {name: light, type: text, description: How much sun or shade it needs}
  - {name: height_cm, type: integer, description: Height when fully grown}
  - {name: price, type: number, description: Price of one plant in pounds}
  - {name: evergreen, type: boolean, description: Whether it keeps its leaves in winter}
  - {name: available, type: date, description: First day on which it can be bought}
key: [plant]
