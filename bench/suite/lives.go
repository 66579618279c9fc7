package suite

import "slices"

// Lives are the rows on what a history costs to store and to open.
// Each job opens a stored document and edits it, so a size is that of bytes which were checked.
var Lives = slices.Concat(
	forHistories(savedSize), forHistories(collectedSize), forHistories(opening),
	forHistories(openedMemory), []Row{collectedMemory(), longerHistory()},
	forHistories(hostOpening), forHistories(hostSize),
)

func forHistories(rowOf func(history string) Row) (rows []Row) {
	for _, history := range []string{"drag", "mixed", "typing", "drawing"} {
		r := rowOf(history)
		r.ID += "-" + history
		r.Title += ": " + history
		rows = append(rows, r)
	}
	return rows
}

func opens(task, history string) Job { return Job{task, "life-" + history, "edited"} }

var (
	onRust = []string{XTXP, Yrs, Loro}

	// Yrs collects by default, so it has no form with all history.
	yrsForms  = []string{"open-v1", "open-collected"}
	loroForms = []string{"open", "open-collected"}
)

func savedSize(history string) Row {
	return stored(row("saved", "Saved with all history", opens("open", history), onLoro, loro(2)))
}

func collectedSize(history string) Row {
	plain, zstd, zstd19 := yrs(0), opens("open-zstd", history), opens("open-zstd19", history)
	if history == "drag" {
		plain = yrs(3)
	}
	return stored(row("collected", "Saved after collection", opens("open-collected", history), onRust, loro(1), plain,
		Target{Rival: "Yrs with zstd", Factor: 1, Job: &zstd, Peer: Yrs}, Target{Rival: "Yrs with zstd -19", Job: &zstd19, Peer: Yrs}))
}

func opening(history string) Row {
	r := row("open", "Open and make one edit", opens("open", history), onRust, loro(2), yrs(3))
	r.Forms = map[string][]string{Yrs: yrsForms, Loro: loroForms}
	return r
}

func openedMemory(history string) Row {
	target := loro(0)
	if history == "drag" {
		target = loro(1)
	}
	r := memory(row("opened", "Live memory, opened", opens("open", history), onRust, target))
	r.Forms = map[string][]string{Yrs: yrsForms}
	return r
}

func collectedMemory() Row {
	return memory(row("opened-collected", "Live memory, opened after collection: drag", opens("open-collected", "drag"), onRust, loro(0)))
}

func longerHistory() Row {
	return row("open-drag10", "Open and make one edit: drag with ten times the history", opens("open", "drag10"), alone,
		Target{Rival: "drag", Factor: 1 / 2., Job: new(opens("open", "drag"))})
}

func hostRow(id, title, history string) Row {
	return row(id, title, opens("host-open", history), alone,
		Target{Rival: "the document", Factor: 1 / 1.5, Job: new(opens("open", history))})
}

func hostOpening(history string) Row { return hostRow("host-open", "A host's cold open", history) }

func hostSize(history string) Row { return stored(hostRow("host-size", "A host's store", history)) }
