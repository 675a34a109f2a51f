- id: runtimefit
  name: runtimefit check
  description: Checks that Kubernetes manifests can run on your nodes.
  language: node
  entry: runtimefit check
  # The hook checks whole folders, because a changed pod may use a RuntimeClass in a file that did not change.
  # To have it write the fixes that are certain, set args: [., --fix].
  args: [.]
  pass_filenames: false
  files: (?i)(\.(ya?ml|json|tpl)|(^|/)Kustomization)$
