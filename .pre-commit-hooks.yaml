- id: validate
  name: validate autoscaling manifests
  description: Checks manifests as the API server would, and warns of mistakes between them.
  entry: autoscaling-apiserver validate
  language: rust
  # Rules look across files, and a file that is named is checked even if it is a patch or a template.
  pass_filenames: false
  args: [.]
  files: (?i)\.(ya?ml|json)$
