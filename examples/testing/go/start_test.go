package greeter

import (
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// BenchmarkStart times envtest from its launch until the server has answered a client:
//
//	go test -run '^$' -bench Start -benchtime 5x
func BenchmarkStart(b *testing.B) {
	ctrl.SetLogger(logr.Discard())
	var times []time.Duration
	for b.Loop() {
		env := &envtest.Environment{ControlPlaneStartTimeout: 2 * time.Minute}
		began := time.Now()
		_, err := env.Start()
		times = append(times, time.Since(began))
		must(b, err)
		must(b, env.Stop())
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Milliseconds()), "median-ms")
	// That would include the stop.
	b.ReportMetric(0, "ns/op")
}
