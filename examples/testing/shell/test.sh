#!/usr/bin/env bash
# A test of a kubectl script. Needs kubectl, curl and jq:
#
#   autoscaling-apiserver run --load examples/manifests -- examples/testing/shell/test.sh
set -euo pipefail

# control NAME CURL_ARGUMENTS...
control() {
  curl --silent --show-error --fail-with-body "${AUTOSCALING_APISERVER_URL:?}/fixture/$1" "${@:2}"
}

# check WHAT EXPECTED ACTUAL
check() {
  if [[ $3 != "$2" ]]; then
    echo "not ok: $1: expected $2, got $3" >&2
    exit 1
  fi
  echo "ok: $1"
}

# Under test.
set_maximum() {
  kubectl --namespace openshift-machine-api patch machineautoscaler workers \
    --type merge --patch "{\"spec\": {\"maxReplicas\": $1}}"
}

maximum_in_effect() {
  kubectl --namespace openshift-machine-api get machineset workers --output json |
    jq -r '.metadata.annotations["machine.openshift.io/cluster-api-autoscaler-node-group-max-size"]'
}

control faults --output /dev/null \
  --data '{"match": {"verb": "patch"}, "status": 429, "retryAfterSeconds": 1, "times": 1}'
set_maximum 20
check "kubectl retries" "[429,200]" "$(control 'requests?verb=patch' | jq -c '[.items[].code]')"

control settle --request POST --output /dev/null
check "the operator follows" 20 "$(maximum_in_effect)"

control reset --request POST --output /dev/null
check "a reset undoes it" 12 "$(maximum_in_effect)"
