name: clusterfit
description: Check that charts and manifests will run on OpenShift, and annotate the lines that keep them from it
branding: {icon: shield, color: red}

inputs:
  paths:
    description: Charts, kustomizations, manifests or folders, one on each line. By default, `paths` in .clusterfit.yaml.
  namespace:
    description: The namespace of objects that name none
  openshift:
    description: The OpenShift release to predict, in quotes, such as "4.20"
  values:
    description: Values files for a chart, one on each line
  strict:
    description: Whether warnings fail too, true or false
  config:
    description: The configuration file. By default, the nearest .clusterfit.yaml.
  args:
    description: Further arguments of `clusterfit check`, one on each line
  sarif:
    description: A file to write a SARIF report to, for code scanning
  working-directory:
    description: The folder that the paths start at
    default: .

runs:
  using: composite
  steps:
    - name: Build clusterfit, unless it is on PATH
      shell: bash
      run: |
        command -v clusterfit >/dev/null && exit
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --root "$RUNNER_TEMP/clusterfit" --path cli
        echo "$RUNNER_TEMP/clusterfit/bin" >>"$GITHUB_PATH"
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that none of them can become part of it.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_OPENSHIFT: ${{ inputs.openshift }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SARIF: ${{ inputs.sarif }}
      run: |
        arguments=()
        # Adds each line of $2 that is not empty as one argument, with $1 before it.
        add() {
          while read -r line; do
            line=${line%$'\r'}
            [ -z "$line" ] || arguments+=("$1$line")
          done <<<"$2"
        }
        add --namespace= "$INPUT_NAMESPACE"
        add --openshift= "$INPUT_OPENSHIFT"
        add --values= "$INPUT_VALUES"
        add --config= "$INPUT_CONFIG"
        case $INPUT_STRICT in
          true | True | TRUE) arguments+=(--strict) ;;
          false | False | FALSE | "") ;;
          *) echo "::error::The input strict must be true or false." && exit 2 ;;
        esac
        add "" "$INPUT_ARGS"
        arguments+=(--)
        add "" "$INPUT_PATHS"
        if [ -n "$INPUT_SARIF" ]; then
          # The run below gives the same exit code.
          clusterfit check --format sarif "${arguments[@]}" >"$INPUT_SARIF" 2>/dev/null || true
        fi
        clusterfit check --format github "${arguments[@]}"
