package session

// Dissected is a checkpoint's parts before they are compressed, for the fuzzer.
type Dissected struct {
	// Page has the columns of Main's only page, and Forks the histories of the other sessions.
	State, Page, Forks []byte
	document           [][]byte
	authors            []Key
}

func (m *Machine) Dissect() (d Dissected) {
	whole := coder{buf: m.Checkpoint()[1:], reading: true}
	var packed []byte
	codeList(&whole, &d.document, whole.bytes)
	whole.bytes(&packed)
	columns, _ := unpack(packed, 2)
	rest := coder{buf: columns[1], reading: true}
	var pages [][]byte
	codeHistory(&rest, &d.authors, &pages)
	var page coder
	rows, _ := unpack(pages[0], pageColumns)
	codeList(&page, &rows, page.bytes)
	d.State, d.Page, d.Forks = columns[0], page.buf, rest.buf
	return d
}

// Body returns the checkpoint without its checksum.
func (d Dissected) Body() []byte {
	page := coder{buf: d.Page, reading: true}
	var rows [][]byte
	codeList(&page, &rows, page.bytes)
	var whole, rest coder
	codeHistory(&rest, &d.authors, &[][]byte{pack(rows[:min(len(rows), pageColumns)]...)})
	whole.format()
	codeList(&whole, &d.document, whole.bytes)
	packed := pack(d.State, append(rest.buf, d.Forks...))
	whole.bytes(&packed)
	return whole.buf
}
