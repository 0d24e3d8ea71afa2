"""Named frames on the bodies of a scene, and their motion as the step loop measures it."""
