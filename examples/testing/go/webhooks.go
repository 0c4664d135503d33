package greeter

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "example.com/greeter/api/v1"
)

// rules are the admission webhooks. They see v1, whichever version the client wrote.
type rules struct{}

func (rules) Default(_ context.Context, object runtime.Object) error {
	if spec := &object.(*v1.Greeter).Spec; spec.Greeting == "" {
		spec.Greeting = "Hello"
	}
	return nil
}

func (rules) ValidateCreate(_ context.Context, object runtime.Object) (admission.Warnings, error) {
	switch replicas := object.(*v1.Greeter).Spec.Replicas; {
	case replicas > 10:
		return nil, errors.New("ten greeters are enough")
	case replicas == 0:
		return admission.Warnings{"nobody will be greeted"}, nil
	}
	return nil, nil
}

func (r rules) ValidateUpdate(ctx context.Context, _, object runtime.Object) (admission.Warnings, error) {
	return r.ValidateCreate(ctx, object)
}

func (rules) ValidateDelete(context.Context, runtime.Object) (admission.Warnings, error) {
	return nil, nil
}
