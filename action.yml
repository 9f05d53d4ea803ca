name: aftercheck
description: Fail a pull request only on the errors that it adds, in any file.

inputs:
  since:
    description: >-
      The revision to compare with. The default is a pull request's target, a merge queue's base,
      or what a push has replaced. For a new branch it is the default branch.
    default: ""
  working-directory:
    description: The folder of the checkout.
    default: .
  timeout:
    description: How long to wait for the checkers.
    default: 20m
  allow-incomplete:
    description: Pass, with a warning, if no error was found but something could not be checked.
    default: "false"

runs:
  using: composite
  steps:
    - name: Build aftercheck, unless it is on PATH
      shell: bash
      # In the project, rustup would take the project's toolchain, which may be too old.
      working-directory: ${{ github.action_path }}
      run: |
        if ! command -v aftercheck >/dev/null; then
          cargo install --locked --path . --root "$RUNNER_TEMP/aftercheck"
          echo "$RUNNER_TEMP/aftercheck/bin" >>"$GITHUB_PATH"
        fi

    - name: Get the checkers
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # A job runs the project's code in any case. What cannot be installed is named by the next step.
      run: |
        aftercheck trust --yes
        aftercheck install || true

    - name: Check what is new
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SINCE: ${{ inputs.since }}
        EARLIER_COMMIT: ${{ github.event.merge_group.base_sha || github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        TIMEOUT: ${{ inputs.timeout }}
        ALLOW_INCOMPLETE: ${{ inputs.allow-incomplete }}
      # A new branch has no earlier commit, and after a forced push the clone lacks it.
      run: |
        if [ -n "$SINCE" ]; then
          since=$SINCE
        elif [ -n "$GITHUB_BASE_REF" ]; then
          since=origin/$GITHUB_BASE_REF
        elif git cat-file -e "$EARLIER_COMMIT" 2>/dev/null ||
          { [ "$GITHUB_REF_NAME" = "$DEFAULT_BRANCH" ] && [[ $EARLIER_COMMIT == *[^0]* ]]; }; then
          since=$EARLIER_COMMIT
        else
          since=origin/$DEFAULT_BRANCH
        fi
        status=0
        aftercheck check --since="$since" --no-daemon --timeout "$TIMEOUT" --format github || status=$?
        if [ "$status" = 2 ] && [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          echo "::error title=aftercheck::The checkout lacks its history. Give actions/checkout 'fetch-depth: 0'."
        elif [ "$status" = 3 ] && [ "$ALLOW_INCOMPLETE" = true ]; then
          status=0
        fi
        exit "$status"
