from onorbit.model.xml.values import parse_number

__all__ = ["parse_number"]
