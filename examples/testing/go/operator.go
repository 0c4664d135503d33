// Package greeter is a small operator. Neither it nor its tests know which API server they run on.
package greeter

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "example.com/greeter/api/v1"
)

// Setup adds the controller and the webhooks, that for conversion among them, to a manager.
func Setup(manager ctrl.Manager) error {
	return errors.Join(
		ctrl.NewControllerManagedBy(manager).For(&v1.Greeter{}).Owns(&appsv1.Deployment{}).
			Complete(reconciler{manager.GetClient()}),
		ctrl.NewWebhookManagedBy(manager).For(&v1.Greeter{}).
			WithDefaulter(rules{}).WithValidator(rules{}).Complete(),
	)
}

type reconciler struct{ client.Client }

// Reconcile keeps a Deployment for a Greeter, and reports how much of it is ready.
func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	greeter := &v1.Greeter{}
	if err := r.Get(ctx, request.NamespacedName, greeter); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: greeter.Namespace, Name: greeter.Name},
	}
	_, err := ctrl.CreateOrUpdate(ctx, r, deployment, func() error {
		shape(&deployment.Spec, greeter)
		return ctrl.SetControllerReference(greeter, deployment, r.Scheme())
	})
	if err != nil || greeter.Status.ReadyReplicas == deployment.Status.ReadyReplicas {
		return ctrl.Result{}, err
	}
	greeter.Status.ReadyReplicas = deployment.Status.ReadyReplicas
	return ctrl.Result{}, r.Status().Update(ctx, greeter)
}

// shape sets what the Greeter decides, and leaves the server's defaults as they are.
func shape(spec *appsv1.DeploymentSpec, greeter *v1.Greeter) {
	if spec.Selector == nil {
		labels := map[string]string{"example.com/greeter": greeter.Name}
		spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
		spec.Template.Labels = labels
		spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: "greeter:1"}}
	}
	spec.Replicas = &greeter.Spec.Replicas
	spec.Template.Spec.Containers[0].Args = []string{greeter.Spec.Greeting}
}
