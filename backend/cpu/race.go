package cpu

// A checkedStream is a stream of cpu:check. Its races are reported as faults,
// and wait in the stream until package lockstep has read the fault record.
type checkedStream struct{ *stream }

// TakeRace returns the race of the launch with the given number, or nil.
func (s checkedStream) TakeRace(launch uint32) error {
	race, _ := s.races.LoadAndDelete(launch)
	err, _ := race.(error)
	return err
}
