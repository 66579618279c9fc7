package tree

// A Delta is a text, or a change to one, in the format of Quill. It is the same as JSON.
type Delta []Op

// An Op is one step of a [Delta]. It has one of Insert, Retain and Delete.
type Op struct {
	// Insert is a string of text, or an embed in the forms of [View.Get], or [Values].
	Insert any `json:"insert,omitempty"`
	// Retain passes over so many units, and Delete deletes so many.
	Retain int `json:"retain,omitempty"`
	Delete int `json:"delete,omitempty"`
	// Attributes are the marks of what is inserted, or those to set on what is
	// retained, where a nil value removes one.
	Attributes Marks `json:"attributes,omitempty"`
}

// Values are what an [Op] inserts into an array, or among an element's children: each takes one index.
// In a text they hold an embed that would otherwise look like text or like nothing.
type Values []any

// Delta returns a text as inserts, each as long as it can be.
func (v *View) Delta(t Text) Delta {
	delta := Delta{}
	for run := range v.tree().Store().Runs(v.stretch(t)) {
		op := Op{Insert: run.Text, Attributes: run.Marks.Values()}
		if run.Text == "" {
			op.Insert = Embed(v.public(run.Embed))
		}
		delta = append(delta, op)
	}
	return delta
}

// Embed returns the [Op.Insert] that stands for one value in a text.
func Embed(value any) any {
	if _, isString := value.(string); isString || value == nil {
		return Values{value}
	}
	return value
}
