"""How numbers, scales, currencies and units are usually written."""

from typing import NamedTuple

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_PLACES = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""

SMALL = {word: value for value, word in enumerate(_ONES.split())}
SMALL |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
ORDINALS = {word: value for value, word in enumerate(_PLACES.split(), 1)}
ORDINALS |= {f"{word[:-1]}ieth": 10 * value for value, word in enumerate(_TENS.split(), 2)}
FRACTIONS = {"½": 0.5, "¼": 0.25, "¾": 0.75, " and a half": 0.5}
PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "tenth": 10}
MULTIPLES = {"twice": 2, "double": 2, "doubled": 2, "doubling": 2, "thrice": 3, "triple": 3}
MULTIPLES |= {"tripled": 3, "trebled": 3, "tripling": 3, "quadrupled": 4}


def _table(rows: dict[float, str]) -> dict[str, float]:
    return {name: value for value, names in rows.items() for name in names.split(",")}


SCALES = _table(
    {
        12: "dozen",
        1e2: "hundred",
        1e3: "thousand,tausend,nghìn,千",
        1e4: "万,萬,만",
        1e5: "lakh,lakhs",
        1e6: "million,millions,mn,mln,mil,mio,millionen,millones,millón,milhões,milioni,triệu,百万",
        1e7: "crore,crores,千万",
        1e8: "亿,億,억",
        1e9: "billion,billions,bn,bln,mrd,milliarde,milliarden,milliard,milliards,mil millones,"
        "bilhões,miliardi,tỷ,十亿",
        1e12: "trillion,trillions,tn,trn,billionen,billones,万亿,兆",
    }
)
# These mean a scale only against the digits: "5m" may also be five metres.
SCALE_LETTERS = {"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12}


class Unit(NamedTuple):
    dimension: str
    size: float = 1.0


PERCENT = Unit("percent")
TIMES = Unit("times")
ORDINAL = Unit("ordinal")
QUARTER = Unit("quarter")
HALF_YEAR = Unit("half-year")
DECADE = Unit("decade")

_CURRENCIES = {
    "dollar": "$,us$,usd,dollar,dollars,us dollars,u.s. dollars,美元",
    "euro": "€,eur,euro,euros,欧元",
    "pound": "£,gbp,pounds sterling,英镑",
    "yen": "¥,jpy,yen,cny,rmb,yuan,元,日元",  # the two share their sign
    "rupee": "₹,inr,rs,rs.,rupee,rupees",
    "franc": "chf,franc,francs",
    "won": "₩,krw",
    "canadian dollar": "c$,ca$,cad,canadian dollars",
    "australian dollar": "a$,au$,aud,australian dollars",
}
CURRENCIES = {
    name: Unit(f"money: {money}") for money, all_ in _CURRENCIES.items() for name in all_.split(",")
}

_MEASURES: dict[str, dict[float, str]] = {
    "percent": {1: "%,％,percent,per cent,pct,prozent,por ciento,pour cent"},
    "points": {1: "percentage point,percentage-point,pp,个百分点", 0.01: "basis point,bps"},
    "times": {1: "times,x,×,fold,倍"},
    "length": {
        1e-9: "nm,nanometre,nanometer",
        1e-6: "µm,μm,micrometre,micrometer,micron",
        1e-3: "mm,millimetre,millimeter",
        1e-2: "cm,centimetre,centimeter",
        1: "m,metre,meter",
        1e3: "km,kilometre,kilometer,公里",
        0.0254: "inch,inches",
        0.3048: "ft,foot,feet",
        0.9144: "yd,yard",
        1609.344: "mi,mile",
    },
    "area": {
        1: "m²,m2,square metre,square meter,sq m",
        1e4: "ha,hectare",
        1e6: "km²,km2,square kilometre,square kilometer,sq km",
        0.092903: "sq ft,square feet,square foot,square-foot",
        4046.86: "acre",
        2589988: "sq mi,square mile",
    },
    "speed": {
        1: "km/h,kph,kmh,kilometres per hour,kilometers per hour",
        1.609344: "mph,miles per hour,miles an hour",
    },
    "mass": {
        1e-6: "µg,μg,mcg,microgram",
        1e-3: "mg,milligram",
        1: "g,gram",
        1e3: "kg,kilogram,kilo",
        1e6: "tonne,ton,metric ton,吨",
        28.3495: "oz,ounce",
        453.592: "lb,lbs",
    },
    "volume": {1e-3: "ml,millilitre,milliliter", 1: "litre,liter", 3.78541: "gallon"},
    "time": {
        1e-9: "ns,nanosecond",
        1e-6: "µs,μs,microsecond",
        1e-3: "ms,millisecond",
        1: "sec,second",
        60: "min,minute",
        3600: "h,hr,hour",
        86400: "day",
        604800: "week",
        2629800: "month",
        31557600: "yr,year",
        315576000: "decade",
    },
    "power": {1: "w,watt", 1e3: "kw,kilowatt", 1e6: "mw,megawatt", 1e9: "gw,gigawatt"},
    "energy": {
        size: f"{short}wh,{long}watt-hour,{long}watt hour"
        for size, short, long in [
            (1e3, "k", "kilo"),
            (1e6, "m", "mega"),
            (1e9, "g", "giga"),
            (1e12, "t", "tera"),
        ]
    },
    "data": {
        1: "byte",
        1e3: "kb,kib,kilobyte",
        1e6: "mb,mib,megabyte",
        1e9: "gb,gib,gigabyte",
        1e12: "tb,tib,terabyte",
    },
    "frequency": {1: "hz,hertz", 1e3: "khz", 1e6: "mhz,megahertz", 1e9: "ghz,gigahertz"},
    "celsius": {1: "°c,° c,℃,degrees celsius,degrees c"},
    "fahrenheit": {1: "°f,° f,℉,degrees fahrenheit,degrees f"},
}
UNITS = {
    spelling: Unit(dimension, size)
    for dimension, rows in _MEASURES.items()
    for name, size in _table(rows).items()
    for spelling in ([name, f"{name}s"] if len(name) > 2 and name[-1].isalpha() else [name])
} | CURRENCIES

_MONTHS = "january february march april may june july august september october november december"
MONTHS = {name: number for number, name in enumerate(_MONTHS.split(), 1)}
MONTHS |= {name[:3]: number for name, number in MONTHS.items()} | {"sept": 9}

HEDGES = {
    hedge: kind
    for kind, hedges in {
        "about": "about,around,approximately,roughly,some,circa,estimated,close to,~,≈,"
        "约,rund,etwa",
        "nearly": "nearly,almost,just under,近,fast,knapp",
        "over": "over,more than,at least,above,just over,upwards of,exceeding,exceeded,exceeds,"
        "in excess of,greater than,no fewer than,no less than,>,≥,超过,über,mehr als",
        "under": "under,less than,fewer than,below,up to,at most,no more than,<,≤",
    }.items()
    for hedge in hedges.split(",")
}
