package host

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics name no document, session or key, so they can be public.
type metrics struct {
	connections, documents prometheus.Gauge
	edits, closes          *prometheus.CounterVec
	admitted               prometheus.Counter
	sentBytes, checkpoints prometheus.Counter
	storeFailures          prometheus.Counter
	commitSeconds          prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer) *metrics {
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Namespace: "xtxp", Name: name, Help: help}
	}
	m := &metrics{
		connections:   with.NewGauge(prometheus.GaugeOpts(counter("connections", "Open WebSocket connections."))),
		documents:     with.NewGauge(prometheus.GaugeOpts(counter("documents", "Documents in memory."))),
		edits:         with.NewCounterVec(counter("edits_total", "Edits that were answered, by outcome."), []string{"outcome"}),
		closes:        with.NewCounterVec(counter("closes_total", "Connections that the host ended, by error code."), []string{"code"}),
		sentBytes:     with.NewCounter(counter("sent_bytes_total", "Bytes of WebSocket messages sent.")),
		checkpoints:   with.NewCounter(counter("checkpoints_total", "Checkpoints written.")),
		storeFailures: with.NewCounter(counter("store_failures_total", "Reads and writes of the store that failed.")),
		commitSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Namespace: "xtxp", Name: "commit_seconds", Help: "Time for the store to make a group of records durable.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 14),
		}),
	}
	m.admitted = m.edits.WithLabelValues("admitted")
	return m
}
