#!/usr/bin/env bash
# A MachineAutoscaler's life in plain HTTP. Needs curl and jq, and a running server:
#
#   autoscaling-apiserver --in-memory &
#   examples/curl-walkthrough.sh [URL]
set -euo pipefail
shopt -s inherit_errexit

url=${1:-${AUTOSCALING_APISERVER_URL:-http://127.0.0.1:8080}}
autoscalers=$url/apis/autoscaling.openshift.io/v1beta1/namespaces/default/machineautoscalers

step() { printf '\n# %s\n' "$*"; }

# expect STATUS CURL_ARGUMENTS...: prints the body, and fails on any other status.
expect() {
  local status=$1 answer
  shift
  answer=$(curl --silent --show-error --write-out '%{http_code}' "$@")
  if [[ $answer != *"$status" ]]; then
    echo "expected $status, got: $answer" >&2
    return 1
  fi
  printf '%s' "${answer%"$status"}"
}

json=(--header 'Content-Type: application/json')
merge_patch=(--request PATCH --header 'Content-Type: application/merge-patch+json')
apply=(--request PATCH --header 'Content-Type: application/apply-patch+yaml')
manifest='
apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata: {name: walkthrough, labels: {tier: batch}}
spec:
  minReplicas: 1
  maxReplicas: 4
  scaleTargetRef: {apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: workers}'

step "Discover what the group serves"
expect 200 "$url/apis/autoscaling.openshift.io/v1beta1" | jq -r '.resources[].name'

step "Create, from YAML"
created=$(expect 201 "$autoscalers" --header 'Content-Type: application/yaml' --data-binary "$manifest")
jq '.metadata | {name, uid, resourceVersion}' <<<"$created"

step "List by label"
expect 200 "$autoscalers?labelSelector=tier%3Dbatch" | jq -r '.items[].metadata.name'

step "Patch"
expect 200 "${merge_patch[@]}" "$autoscalers/walkthrough" --data '{"spec": {"maxReplicas": 8}}' |
  jq -c .spec

step "The schema refuses a bad value, also on a dry run"
expect 422 "${merge_patch[@]}" "$autoscalers/walkthrough?dryRun=All" \
  --data '{"spec": {"minReplicas": -1}}' | jq -r .message

step "Strict validation refuses a misspelt field"
expect 422 "${merge_patch[@]}" "$autoscalers/walkthrough?fieldValidation=Strict" \
  --data '{"spec": {"maxReplica": 9}}' | jq -r '.message | sub(".*: strict"; "strict")'

step "Replacing from a stale copy is a conflict"
expect 409 --request PUT "${json[@]}" "$autoscalers/walkthrough" --data "$created" | jq -r .message

step "Server-side apply conflicts with the patch's manager, until it is forced"
expect 409 "${apply[@]}" "$autoscalers/walkthrough?fieldManager=gitops" --data-binary "$manifest" |
  jq -r .message
expect 200 "${apply[@]}" "$autoscalers/walkthrough?fieldManager=gitops&force=true" \
  --data-binary "$manifest" | jq -c .spec

step "Delete"
expect 200 --request DELETE "$autoscalers/walkthrough" | jq -r .status

step "Watch for a second, from the version of the create"
since=$(jq -r .metadata.resourceVersion <<<"$created")
expect 200 "$autoscalers?watch=true&timeoutSeconds=1&resourceVersion=$since" |
  jq -r '"\(.type) maxReplicas=\(.object.spec.maxReplicas)"'
