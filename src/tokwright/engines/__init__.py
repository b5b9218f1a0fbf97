"""From a Spec to ids: the reference libraries, our fast engine, and outside programs."""
