package greeter

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "example.com/greeter/api/v1"
	"example.com/greeter/api/v1alpha1"
)

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name}
}

func TestOperator(t *testing.T) {
	env, ctx := start(t), t.Context()
	admin := connect(t, env.Config)
	eventually(t, "both webhooks answer", func() bool {
		small := &v1.Greeter{ObjectMeta: named("probe")}
		large := &v1.Greeter{ObjectMeta: named("probe"), Spec: v1.Spec{Replicas: 11}}
		return admin.Create(ctx, small, client.DryRunAll) == nil && small.Spec.Greeting != "" &&
			apierrors.IsForbidden(admin.Create(ctx, large, client.DryRunAll))
	})

	t.Run("a Greeter owns a Deployment and follows it", func(t *testing.T) {
		greeter := &v1.Greeter{ObjectMeta: named("web"), Spec: v1.Spec{Replicas: 2}}
		must(t, admin.Create(ctx, greeter))
		key, deployment := client.ObjectKeyFromObject(greeter), &appsv1.Deployment{}
		eventually(t, "the Deployment exists", func() bool { return admin.Get(ctx, key, deployment) == nil })
		greeting := deployment.Spec.Template.Spec.Containers[0].Args[0]
		if !metav1.IsControlledBy(deployment, greeter) || *deployment.Spec.Replicas != 2 || greeting != "Hello" {
			t.Fatalf("the Deployment is %v", deployment)
		}

		ready := client.RawPatch(types.MergePatchType, []byte(`{"status": {"replicas": 2, "readyReplicas": 2}}`))
		must(t, admin.Status().Patch(ctx, deployment, ready))
		eventually(t, "the Greeter is ready", func() bool {
			return admin.Get(ctx, key, greeter) == nil && greeter.Status.ReadyReplicas == 2
		})

		must(t, admin.Delete(ctx, deployment))
		eventually(t, "the Deployment is back", func() bool { return admin.Get(ctx, key, deployment) == nil })
	})

	t.Run("the old version is converted, for the webhooks too", func(t *testing.T) {
		old := &v1alpha1.Greeter{ObjectMeta: named("old"), Spec: v1alpha1.Spec{Size: 3}}
		must(t, admin.Create(ctx, old))
		current := &v1.Greeter{}
		must(t, admin.Get(ctx, client.ObjectKeyFromObject(old), current))
		if old.Spec.Text != "Hello" || current.Spec != (v1.Spec{Greeting: "Hello", Replicas: 3}) {
			t.Fatalf("the two versions have %+v and %+v", old.Spec, current.Spec)
		}

		old.Spec.Size = 11
		const denial = `admission webhook "validate.example.com" denied the request: ten greeters are enough`
		if err := admin.Update(ctx, old); !apierrors.IsForbidden(err) || err.Error() != denial {
			t.Fatalf("growing it gave %v", err)
		}
	})

	t.Run("a warning reaches the client", func(t *testing.T) {
		config, warnings := rest.CopyConfig(env.Config), &strings.Builder{}
		config.WarningHandler = rest.NewWarningWriter(warnings, rest.WarningWriterOptions{})
		must(t, connect(t, config).Create(ctx, &v1.Greeter{ObjectMeta: named("idle")}))
		if warnings.String() != "Warning: nobody will be greeted\n" {
			t.Fatalf("the warnings are %q", warnings)
		}
	})

	t.Run("a service account without a role is refused", func(t *testing.T) {
		account, token := &corev1.ServiceAccount{ObjectMeta: named("guest")}, &authenticationv1.TokenRequest{}
		must(t, admin.Create(ctx, account))
		must(t, admin.SubResource("token").Create(ctx, account, token))
		config := rest.AnonymousClientConfig(env.Config)
		config.BearerToken = token.Status.Token
		err := connect(t, config).List(ctx, &v1.GreeterList{})
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "system:serviceaccount:default:guest") {
			t.Fatalf("listing gave %v", err)
		}
	})
}
