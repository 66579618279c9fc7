package doc

// Delivered returns a channel that is closed once subscribers have been told
// of every change made before the call. A change can return before that, when
// another goroutine is delivering. A subscriber must not wait for the channel.
func (d *Doc) Delivered() <-chan struct{} {
	done := make(chan struct{})
	d.mu.Lock()
	defer d.unlock()
	d.queue = append(d.queue, notice{to: &subscriber{onUpdate: func([]byte, any) { close(done) }}})
	return done
}
