package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.fabric8.kubeapitest.junit.EnableKubeAPIServer;
import io.fabric8.kubeapitest.junit.KubeConfig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ServiceAccountBuilder;
import io.fabric8.kubernetes.api.model.rbac.RoleBindingBuilder;
import io.fabric8.kubernetes.api.model.rbac.RoleBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Nothing here knows which kube-apiserver it runs on. docs/envtest.md says how to choose one. */
@EnableKubeAPIServer
class ClientTest {
  private static final String NAMESPACE = "default";

  @KubeConfig static String kubeconfig;
  static KubernetesClient client;

  @BeforeAll
  static void connect() {
    client = new KubernetesClientBuilder().withConfig(Config.fromKubeconfig(kubeconfig)).build();
  }

  @AfterAll
  static void disconnect() {
    client.close();
  }

  @Test
  void anInformerSeesTheLifeOfAnObject() throws InterruptedException {
    BlockingQueue<String> seen = new LinkedBlockingQueue<>();
    var informer = client.configMaps().inNamespace(NAMESPACE).withName("watched").inform(
        new ResourceEventHandler<ConfigMap>() {
          @Override
          public void onAdd(ConfigMap added) {
            seen.add("added " + added.getData());
          }

          @Override
          public void onUpdate(ConfigMap old, ConfigMap updated) {
            seen.add("updated " + updated.getData());
          }

          @Override
          public void onDelete(ConfigMap deleted, boolean finalStateUnknown) {
            seen.add("deleted");
          }
        });
    try (informer) {
      client.resource(configMap("watched", "1")).serverSideApply();
      assertEquals("added {size=1}", seen.poll(60, TimeUnit.SECONDS));
      client.resource(configMap("watched", "2")).serverSideApply();
      assertEquals("updated {size=2}", seen.poll(60, TimeUnit.SECONDS));
      client.resource(configMap("watched", "2")).delete();
      assertEquals("deleted", seen.poll(60, TimeUnit.SECONDS));
    }
  }

  @Test
  void aServiceAccountMayDoOnlyWhatItsRoleSays() {
    client.resource(configMap("settings", "1")).create();
    client.resource(new ServiceAccountBuilder()
        .withNewMetadata().withNamespace(NAMESPACE).withName("reader").endMetadata()
        .build()).create();
    client.resource(new RoleBuilder()
        .withNewMetadata().withNamespace(NAMESPACE).withName("reader").endMetadata()
        .addNewRule().withApiGroups("").withResources("configmaps").withVerbs("get").endRule()
        .build()).create();
    client.resource(new RoleBindingBuilder()
        .withNewMetadata().withNamespace(NAMESPACE).withName("reader").endMetadata()
        .withNewRoleRef("rbac.authorization.k8s.io", "Role", "reader")
        .addNewSubject().withKind("ServiceAccount").withName("reader").endSubject()
        .build()).create();

    var token = client.serviceAccounts().inNamespace(NAMESPACE).withName("reader").tokenRequest();
    Config config = Config.empty();
    config.setMasterUrl(client.getConfiguration().getMasterUrl());
    config.setCaCertFile(client.getConfiguration().getCaCertFile());
    config.setCaCertData(client.getConfiguration().getCaCertData());
    config.setOauthToken(token.getStatus().getToken());
    try (var reader = new KubernetesClientBuilder().withConfig(config).build()) {
      var settings = reader.configMaps().inNamespace(NAMESPACE).withName("settings");
      assertEquals(Map.of("size", "1"), settings.get().getData());
      assertEquals(403, assertThrows(KubernetesClientException.class, settings::delete).getCode());
    }
  }

  private static ConfigMap configMap(String name, String size) {
    return new ConfigMapBuilder()
        .withNewMetadata().withNamespace(NAMESPACE).withName(name).endMetadata()
        .withData(Map.of("size", size))
        .build();
  }
}
