package greeter

import (
	"context"
	"testing"
	"time"

	"github.com/go-logr/logr"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	v1 "example.com/greeter/api/v1"
	"example.com/greeter/api/v1alpha1"
)

// start launches a control plane, and in it the operator with no more rights than it needs.
func start(t *testing.T) *envtest.Environment {
	ctrl.SetLogger(logr.Discard())
	must(t, v1.AddToScheme(scheme.Scheme))
	must(t, v1alpha1.AddToScheme(scheme.Scheme))
	env := &envtest.Environment{
		CRDDirectoryPaths:        []string{"config/crd.yaml"},
		ErrorIfCRDPathMissing:    true,
		WebhookInstallOptions:    envtest.WebhookInstallOptions{Paths: []string{"config/webhooks.yaml"}},
		ControlPlaneStartTimeout: 2 * time.Minute,
	}
	began := time.Now()
	_, err := env.Start()
	must(t, err)
	t.Cleanup(func() { must(t, env.Stop()) })
	t.Logf("envtest started in %v", time.Since(began).Round(time.Millisecond))

	grant(t, connect(t, env.Config), "operator")
	user, err := env.AddUser(envtest.User{Name: "operator"}, env.Config)
	must(t, err)
	hooks := env.WebhookInstallOptions
	manager, err := ctrl.NewManager(user.Config(), ctrl.Options{
		Metrics: metrics.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhook.Options{
			Host: hooks.LocalServingHost, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir,
		}),
	})
	must(t, err)
	must(t, Setup(manager))
	stopped := make(chan error)
	go func() { stopped <- manager.Start(t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })
	return env
}

func grant(t *testing.T, admin client.Client, user string) {
	name := metav1.ObjectMeta{Name: user}
	must(t, admin.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"example.com"}, Resources: []string{"greeters"}, Verbs: []string{"list", "watch"}},
		{APIGroups: []string{"example.com"}, Resources: []string{"greeters/status"}, Verbs: []string{"update"}},
		{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: []string{"list", "watch", "create", "update"}},
	}}))
	must(t, admin.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: user},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: user}},
	}))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	check := func(context.Context) (bool, error) { return holds(), nil }
	if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, check) != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, config *rest.Config) client.Client {
	connected, err := client.New(config, client.Options{})
	must(t, err)
	return connected
}
