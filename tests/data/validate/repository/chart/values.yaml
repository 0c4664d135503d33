spec: {size: 1}
