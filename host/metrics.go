package host

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics name no document, session or key, so they can be public.
type metrics struct {
	handler                http.Handler
	connections, documents prometheus.Gauge
	edits, closes, limited *prometheus.CounterVec
	admitted               prometheus.Counter
	sentBytes, checkpoints prometheus.Counter
	storeFailures          prometheus.Counter
	changeFailures         prometheus.Counter
	commitSeconds          prometheus.Histogram
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	named := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Namespace: "xtxp", Name: name, Help: help}
	}
	m := &metrics{
		handler:        promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		connections:    with.NewGauge(prometheus.GaugeOpts(named("connections", "Open WebSocket connections."))),
		documents:      with.NewGauge(prometheus.GaugeOpts(named("documents", "Documents in memory."))),
		edits:          with.NewCounterVec(named("edits_total", "Edits that were answered, by outcome."), []string{"outcome"}),
		closes:         with.NewCounterVec(named("closes_total", "Connections that the host ended, by error code."), []string{"code"}),
		limited:        with.NewCounterVec(named("limited_total", "Requests refused for their client address, by the limit that it had reached."), []string{"limit"}),
		sentBytes:      with.NewCounter(named("sent_bytes_total", "Bytes of WebSocket messages sent.")),
		checkpoints:    with.NewCounter(named("checkpoints_total", "Checkpoints written.")),
		storeFailures:  with.NewCounter(named("store_failures_total", "Reads and writes of the store that failed.")),
		changeFailures: with.NewCounter(named("change_failures_total", "Tries to tell the application of a change that failed.")),
		commitSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Namespace: "xtxp", Name: "commit_seconds", Help: "Time for the store to make a group of records durable.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 14),
		}),
	}
	m.admitted = m.edits.WithLabelValues("admitted")
	return m
}
