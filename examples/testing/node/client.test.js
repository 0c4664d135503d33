// Tests of code that uses @kubernetes/client-node: `npm install && npm test`.
// They share the server of `autoscaling-apiserver run --tls`, and reset it in between.

import assert from "node:assert/strict";
import { once } from "node:events";
import https from "node:https";
import { json } from "node:stream/consumers";
import { beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { CoreV1Api, KubeConfig, makeInformer } from "@kubernetes/client-node";

const namespace = "default";
const config = new KubeConfig();
config.loadFromFile(process.env.KUBECONFIG);
const api = config.makeApiClient(CoreV1Api);

/** Calls a control, with the kubeconfig's CA and token. */
async function control(method, name, body) {
  const options = { method };
  await config.applyToHTTPSOptions(options);
  const request = https.request(`${process.env.AUTOSCALING_APISERVER_URL}/fixture/${name}`, options);
  const [response] = await once(request.end(JSON.stringify(body)), "response");
  const answer = await json(response);
  assert.ok(response.statusCode < 300, answer.message);
  return answer;
}

/** Under test: a create that waits as long as the server asks. */
async function create(name) {
  for (;;) {
    try {
      return await api.createNamespacedConfigMap({ namespace, body: { metadata: { name } } });
    } catch (error) {
      if (error.code !== 429) throw error;
      await sleep(1000 * Number(error.headers["retry-after"]));
    }
  }
}

beforeEach(() => control("POST", "reset"));

test("a create survives throttling", async () => {
  const rule = { match: { verb: "create" }, status: 429, retryAfterSeconds: 0, times: 2 };
  await control("POST", "faults", rule);

  assert.equal((await create("settings")).metadata.name, "settings");
  const { items } = await control("GET", "requests?verb=create");
  assert.deepEqual(items.map((request) => request.code), [429, 429, 201]);
});

test("an informer survives the end of its watch", { timeout: 60_000 }, async (t) => {
  const list = () => api.listNamespacedConfigMap({ namespace });
  const informer = makeInformer(config, `/api/v1/namespaces/${namespace}/configmaps`, list);
  const added = new Promise((resolve) => informer.on("add", resolve));
  t.after(() => informer.stop());
  await informer.start();

  await control("POST", "close-watches");
  await create("settings");

  assert.equal((await added).metadata.name, "settings");
  assert.equal((await control("GET", "requests?verb=watch")).items.length, 2);
});
