// Package v1 has the stored version of Greeter.
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/scheme"
)

// AddToScheme registers this version.
var AddToScheme = (&scheme.Builder{
	GroupVersion: schema.GroupVersion{Group: "example.com", Version: "v1"},
}).Register(&Greeter{}, &GreeterList{}).AddToScheme

// Greeter asks for a Deployment that serves a greeting.
type Greeter struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

type Spec struct {
	Greeting string `json:"greeting,omitempty"`
	Replicas int32  `json:"replicas"`
}

type Status struct {
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`
}

type GreeterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Greeter `json:"items"`
}

// Hub marks the version that the others convert to.
func (*Greeter) Hub() {}

func (g *Greeter) DeepCopyObject() runtime.Object {
	clone := *g
	g.ObjectMeta.DeepCopyInto(&clone.ObjectMeta)
	return &clone
}

func (l *GreeterList) DeepCopyObject() runtime.Object {
	clone := &GreeterList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for _, item := range l.Items {
		clone.Items = append(clone.Items, *item.DeepCopyObject().(*Greeter))
	}
	return clone
}
