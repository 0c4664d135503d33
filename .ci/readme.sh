#!/usr/bin/env bash
# Runs the commands that the README opens with, and waits where its reader would.
# Needs autoscaling-apiserver and kubectl.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; wait; rm -rf "$work"' EXIT
cd "$work"
ln -s "$root/examples" examples
export KUBECACHEDIR=$work/cache

wait_for() {
  kubectl wait --timeout 120s --for "jsonpath={.status.readyReplicas}=$1" "${@:2}"
}

awk '/^```/ { if (inside) exit; inside = 1; next } inside' "$root/README.md" >commands
checks=0
while read -r line <&3; do
  echo "+ $line"
  # A free port, since 8080 may be taken.
  eval "${line/% &/ --listen 127.0.0.1:0 >url &}"
  case $line in
  *' &')
    server=$!
    until [[ -s url ]]; do kill -0 "$server" && sleep 0.1 || exit 1; done
    ;;
  *'--replicas 40'*)
    wait_for 40 deployment/web
    wait_for 6 machineset/workers --namespace openshift-machine-api
    checks=$((checks + 1))
    ;;
  *'--replicas 1 '*)
    wait_for 1 machineset/workers --namespace openshift-machine-api
    checks=$((checks + 1))
    ;;
  esac
done 3<commands
((checks == 2))
