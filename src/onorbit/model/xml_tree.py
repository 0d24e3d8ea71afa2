from onorbit.model.xml.tree import Element, location_of, parse_xml, written_name

__all__ = ["Element", "location_of", "parse_xml", "written_name"]
