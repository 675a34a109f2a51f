name: runtimefit check
description: Checks that Kubernetes manifests can run on your nodes, and shows the findings on the pull request.

inputs:
  paths:
    description: The files and folders to check, one on each line.
    default: .
  exclude:
    description: Globs of files and folders to leave out, one on each line.
  state:
    description: Files or folders that hold the cluster's nodes and RuntimeClasses, one on each line.
  config:
    description: The configuration file.
  baseline:
    description: A file of accepted findings, made by runtimefit check --write-baseline.
  namespace:
    description: The namespace of objects that do not name one.
  strict:
    description: If true, warnings fail the step too, and so does a path that holds no manifest.
    default: 'false'
  render:
    description: If true, Helm charts and kustomizations are rendered and checked. This needs helm and kubectl.
    default: 'false'
  fetch-charts:
    description: If true, the charts that Flux and Argo CD releases name are downloaded and rendered too.
    default: 'false'
  cluster:
    description: If true, nodes and RuntimeClasses are read from the cluster of the job's kubeconfig.
    default: 'false'
  registry:
    description: If true, images are read from their registries.
    default: 'false'
  comment-file:
    description: A file to write the report to as Markdown that fits a comment on the pull request.
  sarif-file:
    description: A file to write the findings to as SARIF, for code scanning.

runs:
  using: composite
  steps:
    - name: Build runtimefit
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        [ -f dist/cli/main.js ] || npm ci --include=dev --no-audit --no-fund

    # Inputs reach the script only as environment variables, so the shell never reads one as code.
    - name: Check the manifests
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_STATE: ${{ inputs.state }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_RENDER: ${{ inputs.render }}
        INPUT_FETCH_CHARTS: ${{ inputs.fetch-charts }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_REGISTRY: ${{ inputs.registry }}
        INPUT_COMMENT_FILE: ${{ inputs.comment-file }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        args=()
        # Adds one argument for each line of $2, with $1 in front of it.
        add_lines() {
          while read -r line; do
            if [ -n "$line" ]; then args+=("$1$line"); fi
          done <<< "${2//$'\r'/}"
        }
        # Adds the flag $1 if $2 is true. Any other word is refused, so that a slip cannot turn a check off.
        add_switch() {
          case "$2" in
            true | True | TRUE) args+=("--$1") ;;
            false | False | FALSE | '') ;;
            *) echo "::error::The input $1 must be true or false." && exit 2 ;;
          esac
        }
        add_lines --exclude= "$INPUT_EXCLUDE"
        add_lines --state= "$INPUT_STATE"
        add_lines --config= "$INPUT_CONFIG"
        add_lines --baseline= "$INPUT_BASELINE"
        add_lines --namespace= "$INPUT_NAMESPACE"
        add_switch strict "$INPUT_STRICT"
        add_switch render "$INPUT_RENDER"
        add_switch fetch-charts "$INPUT_FETCH_CHARTS"
        add_switch cluster "$INPUT_CLUSTER"
        add_switch registry "$INPUT_REGISTRY"
        args+=(--)
        add_lines '' "$INPUT_PATHS"

        reports=("--report=markdown=$GITHUB_STEP_SUMMARY")
        if [ -n "$INPUT_COMMENT_FILE" ]; then reports+=("--report=comment=$INPUT_COMMENT_FILE"); fi
        if [ -n "$INPUT_SARIF_FILE" ]; then reports+=("--report=sarif=$INPUT_SARIF_FILE"); fi
        node "$GITHUB_ACTION_PATH/dist/cli/main.js" check --output=github "${reports[@]}" "${args[@]}"
