// Package v1alpha1 has the first version of Greeter, whose fields had other names.
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	"sigs.k8s.io/controller-runtime/pkg/scheme"

	v1 "example.com/greeter/api/v1"
)

// AddToScheme registers this version.
var AddToScheme = (&scheme.Builder{
	GroupVersion: schema.GroupVersion{Group: "example.com", Version: "v1alpha1"},
}).Register(&Greeter{}).AddToScheme

type Greeter struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec      `json:"spec"`
	Status v1.Status `json:"status,omitempty"`
}

type Spec struct {
	Text string `json:"text,omitempty"`
	Size int32  `json:"size"`
}

func (g *Greeter) ConvertTo(hub conversion.Hub) error {
	stored := hub.(*v1.Greeter)
	stored.ObjectMeta, stored.Status = g.ObjectMeta, g.Status
	stored.Spec = v1.Spec{Greeting: g.Spec.Text, Replicas: g.Spec.Size}
	return nil
}

func (g *Greeter) ConvertFrom(hub conversion.Hub) error {
	stored := hub.(*v1.Greeter)
	g.ObjectMeta, g.Status = stored.ObjectMeta, stored.Status
	g.Spec = Spec{Text: stored.Spec.Greeting, Size: stored.Spec.Replicas}
	return nil
}

func (g *Greeter) DeepCopyObject() runtime.Object {
	clone := *g
	g.ObjectMeta.DeepCopyInto(&clone.ObjectMeta)
	return &clone
}
